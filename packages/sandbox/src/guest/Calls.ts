/** The steps that workflow code has asked the host for, and the bodies that it runs when the host says so. */
import type { Json, Value } from "@runfold/core"
import { decode, decodeError, encode, encodeError } from "./Codec.ts"
import { type Command, fingerprint } from "./Protocol.ts"
import { currentScope, Scope, within } from "./Scope.ts"

/** `counted` says that workflow code asked for it, so that it counts towards `maxBridgeCalls`. */
export type Send = (message: object, counted: boolean) => void

export interface Body {
  readonly run: (info: object) => unknown
  readonly retryWhile: ((error: unknown) => unknown) | undefined
}

export interface Request {
  readonly kind: "step" | "operation" | "sleep" | "signal" | "child"
  readonly name: unknown
  readonly options?: object
  /** The arguments of an operation, the input of a child, the payload of a wait. */
  readonly value?: unknown
  readonly body?: Body
  /** Shapes the result. */
  readonly map?: (value: unknown, signalled: boolean) => unknown
}

interface Call {
  readonly request: Request
  readonly scope: Scope
  readonly site: string
  readonly resolve: (value: unknown) => void
  readonly reject: (error: unknown) => void
}

type CommandOf<Tag> = Extract<Command, { readonly _tag: Tag }>

const nextIndex = ({ counts, detours }: Scope, path: string, args: Json): number => {
  let own: string | undefined
  for (let index = counts.get(path) ?? 0; ; index++) {
    const recorded = detours.get(`${path}#${index}`)
    if (recorded === undefined || recorded === (own ??= fingerprint(args))) return index
  }
}

export class Calls {
  private readonly open = new Map<string, Call>()
  private readonly scopes = new Map<number, Scope>()
  /** The step that each delivered error came from. */
  private readonly sources = new WeakMap<object, string>()

  constructor(
    private readonly send: Send,
    private readonly limits: Value.ValueLimits
  ) {}

  /** What `make` throws rejects the promise, and nothing is asked for. */
  call(make: () => Request): Promise<unknown> {
    const site = new Error().stack ?? ""
    return new Promise((resolve, reject) => {
      const scope = currentScope()
      if (scope.isOver) return
      const request = make()
      const { kind, name, options = {} } = request
      if (typeof name !== "string" || name === "") throw new TypeError("A step's id must be a string that is not empty")
      const value = encode(request.value, this.limits)
      const path = (scope.stepId === undefined ? "" : `${scope.stepId}/`) + name.replace(/[%/#]/g, encodeURIComponent)
      const index = kind === "operation" ? nextIndex(scope, path, value) : undefined
      const stepId = index === undefined ? path : `${path}#${index}`
      if (index === undefined && scope.names.has(name)) {
        throw new TypeError(`The step id ${JSON.stringify(stepId)} is used twice. Give each step in a scope its own`)
      }
      this.send(
        {
          _tag: "Request",
          kind,
          scope: scope.id,
          stepId,
          name,
          index,
          options,
          value,
          site,
          afterFailure: scope.failed.length > 0
        },
        true
      )
      if (index === undefined) scope.names.add(name)
      else scope.counts.set(path, index + 1)
      scope.hasCalledSinceFailure = true
      this.open.set(stepId, { request, scope, site, resolve, reject })
    })
  }

  private find(stepId: string): Call | undefined {
    const call = this.open.get(stepId)
    return call?.scope.isOver ? undefined : call
  }

  /** Answers whether the code was waiting for this step. */
  settle(command: CommandOf<"Resolve" | "Reject">): boolean {
    const call = this.find(command.stepId)
    this.open.delete(command.stepId)
    if (call === undefined) return false
    call.scope.advance(command.at)
    if (command._tag === "Resolve") {
      const value = decode(command.value)
      call.resolve(call.request.map ? call.request.map(value, command.signalled) : value)
    } else {
      const error = decodeError(command.error, call.site)
      this.sources.set(error, command.stepId)
      call.scope.noteFailure(command.stepId)
      call.reject(error)
    }
    return true
  }

  /** Answers whether the code has asked for this step. */
  enter({ scope: id, origin, info }: CommandOf<"Enter">): boolean {
    const call = this.find(info.stepId)
    const body = call?.request.body
    if (call === undefined || body === undefined) return false
    this.run(new Scope(id, origin, info.stepId, call.scope), body, info)
    return true
  }

  leave(id: number): void {
    this.scopes.get(id)?.end()
    this.scopes.delete(id)
  }

  /** Runs a step's body or the workflow itself, and reports how it ends. */
  run(scope: Scope, { run, retryWhile }: Body, argument: object): void {
    const report = (ending: object) => {
      if (!scope.isOver) this.send({ ...ending, scope: scope.id }, false)
      this.leave(scope.id)
    }
    const returned = (output: unknown) => report({ _tag: "Returned", value: encode(output, this.limits) })
    const threw = (thrown: unknown, final: boolean) =>
      report({ _tag: "Threw", error: encodeError(thrown), causes: this.causesOf(thrown, scope), final })
    this.scopes.set(scope.id, scope)
    within(scope, () => {
      new Promise((resolve) => resolve(run(argument)))
        .then(returned, (thrown: unknown) => threw(thrown, retryWhile !== undefined && !retryWhile(thrown)))
        // Trying again would not make the output storable, nor mend `retry.while`.
        .catch((thrown: unknown) => threw(thrown, true))
    })
  }

  /** The steps whose errors this is or wraps or, when it names none, the last failures that the code saw. */
  private causesOf(thrown: unknown, scope: Scope): Array<string> {
    const errors = new Set([thrown])
    const causes: Array<string> = []
    for (const error of errors) {
      if (typeof error !== "object" || error === null) continue
      const source = this.sources.get(error)
      if (source !== undefined) causes.push(source)
      for (const key of ["cause", "errors"]) {
        for (const inner of [Object.getOwnPropertyDescriptor(error, key)?.value].flat()) errors.add(inner)
      }
    }
    return causes.length > 0 ? causes : scope.failed
  }
}

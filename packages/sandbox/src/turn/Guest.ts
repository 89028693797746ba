/** The host's record of the code in a VM: the calls that it waits for and the bodies that it is in. */
import { type AttemptResult, type BodyRequest, type Journal, type Outcome, StepId } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Compiled } from "../code/Compile.ts"
import { type Command, ROOT_SCOPE } from "../guest/Protocol.ts"
import { MB } from "../isolate/Isolate.ts"
import { breachOf, fixedLimits, type SandboxLimits } from "../Limits.ts"
import type { DurableHandler } from "../Plugin.ts"
import * as Commands from "./Commands.ts"
import { Detours } from "./Detours.ts"
import { bodyFailure, loadError, runFailure, thrownError } from "./Failures.ts"
import { plan, type Planned } from "./Requests.ts"
import { checkSize, parseSaid, placeError, type SaidOf } from "./Said.ts"

export interface LogEntry {
  readonly instanceId: string
  /** The instance's turn, from 1. */
  readonly run: number
  /** The step whose body wrote it, if any. */
  readonly stepId?: string
  readonly level: "debug" | "log" | "info" | "warn" | "error"
  readonly message: string
}

export interface Workflow {
  readonly compiled: Compiled
  readonly limits: SandboxLimits
  readonly handlers: ReadonlyMap<string, DurableHandler>
  readonly onLog: (entry: LogEntry) => void
}

export interface Link {
  readonly now: () => number
  /** Queues a command for the VM. */
  readonly send: (command: Command) => void
  /** Whether the VM has answered every command. */
  readonly isQuiet: () => boolean
  readonly end: (outcome: Outcome) => void
}

/** A step that the code waits for. */
interface Call {
  readonly request: Planned
  readonly scope: Scope
  readonly site: string
  readonly bytes: number
  /** When the current attempt of its body began. */
  since: number | undefined
  body: Body | undefined
  /** Its body has failed for good, which the log may not say yet. */
  failed: boolean
}

interface Scope {
  readonly id: number
  readonly calls: Set<Call>
}

/** One attempt. Replay may enter it, and it may even end, before the journal starts it. */
interface Body extends Scope {
  readonly call: Call
  readonly attempt: number
  result: AttemptResult | undefined
  onResult: ((result: AttemptResult) => void) | undefined
}

export class Guest {
  private readonly detours: Detours
  private readonly root: Scope = { id: ROOT_SCOPE, calls: new Set() }
  private readonly calls = new Map<string, Call>()
  /** Those that are running. */
  private readonly bodies = new Map<number, Body>()
  private lastScope = ROOT_SCOPE
  /** How many of the bodies have a timeout. */
  private timed = 0
  private children = 0
  /** The size of the open calls, which the host holds for the VM. */
  private bytes = 0

  constructor(
    private readonly journal: Journal,
    private readonly workflow: Workflow,
    private readonly link: Link
  ) {
    this.detours = new Detours(journal.run)
  }

  get waitsForChild(): boolean {
    return this.children > 0
  }

  /** Every open call is a body that waits for other code. Only meaningful while the VM is quiet. */
  get isStuck(): boolean {
    return this.calls.size === this.bodies.size && this.timed === 0
  }

  get start(): Command {
    return Commands.start(this.journal.run, this.detours, this.journal.limits)
  }

  /** The command that runs a step's body in a new scope. */
  enter(stepId: string, since: number): Commands.CommandOf<"Enter"> {
    return Commands.enter(this.journal.run, this.detours, stepId, ++this.lastScope, since)
  }

  /** A bug ends the run whatever the code would catch, and undoes nothing. */
  fail(error: unknown, site = ""): void {
    this.link.end({ _tag: "Defect", error: placeError(error, this.workflow.compiled.frames(site)), blame: [] })
  }

  /** `silent` drops console output, and `onlyLogs` all else. */
  hear(text: string, { silent, onlyLogs }: { readonly silent: boolean; readonly onlyLogs: boolean }): void {
    const said = parseSaid(text)
    if (said?._tag === "Log") return silent ? undefined : this.log(said)
    if (onlyLogs) return
    if (said === undefined) return this.fail(new Error("The workflow has broken the built-ins that its steps rely on"))
    const { compiled, limits } = this.workflow
    if (said._tag === "LoadFailed")
      return this.link.end({ _tag: "Defect", error: loadError(said, compiled, limits), blame: [] })
    const body = this.bodies.get(said.scope)
    // The attempt was stopped while the VM was at work.
    if (body === undefined && said.scope !== ROOT_SCOPE) return
    if (said._tag === "Request") this.request(said, body, text.length)
    else if (body) this.bodyEnded(body, said)
    else this.rootEnded(said)
  }

  private log({ scope, level, message }: SaidOf<"Log">): void {
    const { created, turn } = this.journal.run
    const stepId = this.bodies.get(scope)?.call.request.stepId
    this.workflow.onLog({
      instanceId: created.runId,
      run: turn,
      ...(stepId !== undefined && { stepId }),
      level,
      message
    })
  }

  private request(said: SaidOf<"Request">, body: Body | undefined, bytes: number): void {
    const { journal, workflow } = this
    const requester = { journal, detours: this.detours, handlers: workflow.handlers, frames: workflow.compiled.frames }
    const planned = plan(requester, said, body?.call.request.stepId)
    if (Either.isLeft(planned)) return this.fail(planned.left, said.site)
    const request = planned.right
    if (this.calls.has(request.stepId)) return this.fail(new Error("The step is asked for twice"), said.site)
    if (request.stepId.split("/").length > fixedLimits.maxStepDepth)
      return this.fail(breachOf("maxStepDepth", workflow.limits), said.site)
    if ((this.bytes += bytes) > workflow.limits.memoryMb * MB)
      return this.fail(breachOf("memoryMb", workflow.limits), said.site)
    const since = Commands.unfinishedSince(journal.run.steps.get(request.stepId))
    const call: Call = {
      request,
      scope: body ?? this.root,
      site: said.site,
      bytes,
      since,
      body: undefined,
      failed: false
    }
    this.calls.set(request.stepId, call)
    call.scope.calls.add(call)
    if (request.kind === "child") this.children++
    journal.request(request.kind === "do" ? this.bodyRequest(call, request) : request)
  }

  /** The code has its result, or the attempt that asked for it is over. */
  forget(stepId: string): void {
    const call = this.calls.get(stepId)
    if (call === undefined) return
    this.calls.delete(stepId)
    call.scope.calls.delete(call)
    this.bytes -= call.bytes
    if (call.request.kind === "child") this.children--
    if (call.body) this.leave(call.body)
  }

  private bodyRequest(call: Call, request: Extract<Planned, { kind: "do" }>): BodyRequest {
    const { link } = this
    const since = () => (call.since ??= link.now())
    const attempt = Effect.async<AttemptResult>((resume) => {
      if (call.body === undefined) {
        const command = this.enter(request.stepId, since())
        this.entered(command)
        link.send(command)
      }
      const { body } = call
      if (body?.result) resume(Effect.succeed(body.result))
      else if (body) body.onResult = (result) => resume(Effect.succeed(result))
    })
    const finish = Effect.sync(() => {
      const { body } = call
      if (body && body.result === undefined) {
        this.leave(body)
        link.send({ _tag: "Leave", scope: body.id })
      }
      call.body = call.since = undefined
    })
    return {
      ...request,
      kind: "step",
      // Read as each attempt starts. It lets replay enter an unfinished body again, which `atMostOnce` forbids.
      get meta() {
        return request.atMostOnce ? undefined : { since: since() }
      },
      run: () => Effect.ensuring(attempt, finish),
      idle: () => call.body !== undefined && call.body.result === undefined && link.isQuiet()
    }
  }

  /** The VM is given, or has been given, this command. */
  entered({ scope: id, info }: Commands.CommandOf<"Enter">): void {
    const call = this.calls.get(info.stepId)
    if (call?.request.kind !== "do") return
    call.body = { id, calls: new Set(), call, attempt: info.attempt, result: undefined, onResult: undefined }
    this.bodies.set(id, call.body)
    if (call.request.timeoutMs !== undefined) this.timed++
  }

  private leave(body: Body): void {
    if (!this.bodies.delete(body.id)) return
    const { request } = body.call
    if (request.kind === "do" && request.timeoutMs !== undefined) this.timed--
    for (const call of body.calls) {
      this.journal.abandon(call.request.stepId)
      this.forget(call.request.stepId)
    }
  }

  /** Steps that failed beside the one that was thrown. Left as they are, each would end the next try at once. */
  private unheard({ calls }: Scope): Array<string> {
    return [...calls].flatMap(({ request: { stepId }, body, failed }) => {
      if (failed || this.journal.run.steps.get(stepId)?.result?._tag === "Failed") return [stepId]
      return body ? this.unheard(body) : []
    })
  }

  private causesOf({ causes }: SaidOf<"Threw">, scope: Scope, stepId?: string): Array<string> {
    const isOwn = (cause: string) =>
      this.journal.run.steps.has(cause) && (stepId === undefined || StepId.isInside(cause, stepId))
    return [...new Set([...causes.filter(isOwn), ...this.unheard(scope)])]
  }

  private bodyEnded(body: Body, said: SaidOf<"Returned" | "Threw">): void {
    const { run, limits } = this.journal
    const { compiled } = this.workflow
    const { request, site } = body.call
    if (said._tag === "Returned") {
      body.result = Either.match(checkSize(said.value, limits), {
        onLeft: (error) => bodyFailure(run, placeError(error, compiled.frames(site)), [], true),
        onRight: (output) => ({ _tag: "Completed", output })
      })
    } else {
      const thrown = thrownError(said.error, compiled, this.workflow.limits)
      const attempts = (request.kind === "do" && request.retry?.attempts) || 1
      const isLast = said.final || thrown.class === "permanent" || body.attempt >= attempts
      body.result = bodyFailure(run, thrown, this.causesOf(said, body, request.stepId), isLast)
    }
    body.call.failed = body.result._tag === "Failed" && body.result.final === true
    this.leave(body)
    body.onResult?.(body.result)
  }

  private rootEnded(said: SaidOf<"Returned" | "Threw">): void {
    if (said._tag === "Threw") {
      const { compiled, limits } = this.workflow
      const error = thrownError(said.error, compiled, limits)
      return this.link.end(runFailure(this.journal.run, error, this.causesOf(said, this.root)))
    }
    Either.match(checkSize(said.value, this.journal.limits), {
      onLeft: (error) => this.fail(error),
      onRight: (output) => this.link.end({ _tag: "Completed", output })
    })
  }
}

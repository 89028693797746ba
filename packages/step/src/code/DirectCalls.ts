/** The calls of workflow code that are no steps: they have no id, and the host deals with each at once. */
import type { Environment } from "./Environment.ts"
import type { MessageOf } from "./Messages.ts"
import type { CommandOf } from "./Protocol.ts"
import type { StepScope } from "./StepScope.ts"

type Call = MessageOf<"Call">

interface Unanswered {
  readonly site: Call["site"]
  readonly resolve: (value: unknown) => void
  readonly reject: (error: unknown) => void
}

const ONLY_AT_THE_TOP: ReadonlyArray<Call["kind"]> = ["patched", "continueAsNew"]

export class DirectCalls {
  private readonly unanswered = new Map<number, Unanswered>()
  private lastId = 0

  constructor(private readonly environment: Environment) {}

  /** What `parse` throws rejects the promise, and nothing is sent. `within` is the scope, if not that of the running code. */
  call(kind: Call["kind"], parse: () => Pick<Call, "name" | "value">, within?: StepScope): Promise<unknown> {
    const { environment } = this
    const site = new Error()
    let scope = within
    const promise = new Promise((resolve, reject) => {
      scope ??= environment.currentTask().scope
      // Unlike a step it answers, so that a loop over a stream ends and lets go of that stream.
      if (scope.isOver && kind === "emit") throw new Error("The attempt is over, so its body can emit no more")
      if (scope.isOver) return
      if (scope.path !== undefined && ONLY_AT_THE_TOP.includes(kind)) {
        throw new TypeError(`step.${kind} cannot be used inside a step or a race, whose body replay skips`)
      }
      const id = ++this.lastId
      environment.send({ _tag: "Call", scope: scope.id, kind, id, site, ...parse() })
      if (kind === "publish" || kind === "label") resolve(undefined)
      else this.unanswered.set(id, { site, resolve, reject })
    })
    if (scope) environment.onDirectCall?.(promise, scope)
    return promise
  }

  answer({ id, value, error }: CommandOf<"Answer">): void {
    const call = this.unanswered.get(id)
    this.unanswered.delete(id)
    if (error) call?.reject(this.environment.decodeError(error, call.site))
    else call?.resolve(value)
  }
}

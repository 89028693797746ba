/**
 * Runs a graph's logic as generators over the journal. They are plain synchronous code, resumed in the order of the log,
 * so it is always known when every branch waits, and a replay makes the same requests.
 */
import type { Journal, Outcome, StepRequest, StepResult, TurnOver } from "@runfold/core"
import * as Effect from "effect/Effect"

/** A generator that waits by yielding a function, which gets the callback that resumes the generator. */
export type Task<A> = Generator<(resume: (value: unknown) => void) => void, A, unknown>

export function* wait<A>(register: (resume: (value: A) => void) => void): Task<A> {
  return (yield register) as A
}

export class Tasks {
  /** A queue and not recursion, since one result can settle a chain of ten thousand nodes. */
  private readonly ready: Array<() => void> = []
  private readonly requested = new Map<string, (result: StepResult) => void>()
  private readonly forgetting: Array<{ readonly stepIds: ReadonlyArray<string>; readonly resume: () => void }> = []
  private outcome: Outcome | undefined

  constructor(private readonly journal: Journal) {}

  spawn<A>(task: Task<A>, onDone: (value: A) => void): void {
    const resume = (value: unknown) =>
      void this.ready.push(() => {
        const next = task.next(value)
        if (next.done) onDone(next.value)
        else next.value(resume)
      })
    resume(undefined)
  }

  /** Makes the request now, and calls back with its result. */
  send(request: StepRequest, onResult: (result: StepResult) => void): void {
    this.requested.set(request.stepId, onResult)
    this.journal.request(request)
  }

  request(request: StepRequest): Task<StepResult> {
    return wait((resume) => this.send(request, resume))
  }

  forget(stepIds: ReadonlyArray<string>): Task<void> {
    return wait((resume) => this.forgetting.push({ stepIds, resume }))
  }

  /** Ends the run, whatever else is under way. */
  cancel(reason: string): Task<never> {
    return wait(() => void (this.outcome ??= { _tag: "Cancelled", reason }))
  }

  run(main: Task<Outcome>): Effect.Effect<Outcome, TurnOver> {
    return Effect.gen(this, function* () {
      this.spawn(main, (outcome) => void (this.outcome ??= outcome))
      for (;;) {
        for (const next of this.ready) if (this.outcome === undefined) next()
        this.ready.length = 0
        if (this.outcome) return this.outcome
        if (this.forgetting.length > 0) {
          const batch = this.forgetting.splice(0)
          yield* this.journal.forget(batch.flatMap(({ stepIds }) => stepIds))
          for (const { resume } of batch) resume()
        } else {
          const { stepId, result } = yield* this.journal.next
          this.requested.get(stepId)?.(result)
          this.requested.delete(stepId)
        }
      }
    })
  }
}

/** The `Journal` that a runner gets in a real turn. */
import * as Effect from "effect/Effect"
import { LimitExceeded } from "../kernel/Errors.ts"
import type { Limits } from "../kernel/Limits.ts"
import { withNested } from "../kernel/run/Decide.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import type { Codec } from "../kernel/log/Value.ts"
import type { BodyRequest, ChildRequest, Delivery, Journal, StepRequest, TurnOver } from "../runtime/Journal.ts"
import { describeDivergence } from "../kernel/turn/Playback.ts"
import { defect, type Outcome } from "../runtime/Runner.ts"
import { type Lease, turnOver } from "./Lease.ts"
import type { Work } from "./Work.ts"

/** The run takes no more steps forward. Its code is replayed only to learn its compensations. */
export const isStopping = (state: RunState): boolean => state.cancel !== undefined || state.compensation !== undefined

export class LiveJournal implements Journal {
  readonly dry = false
  readonly wake: () => void
  readonly next: Effect.Effect<Delivery, TurnOver>
  /** The requests that say how to undo their step. */
  readonly compensable = new Map<string, BodyRequest | ChildRequest>()
  isClosed = false
  private breach: LimitExceeded | undefined
  private live = false

  constructor(
    readonly run: RunState,
    readonly limits: Limits,
    readonly values: Codec,
    private readonly work: Work,
    private readonly lease: Lease
  ) {
    this.wake = work.wake
    this.next = work.until(() => {
      const next = this.isClosed ? "stop" : this.ready()
      if (next === "stop") this.close()
      return next
    })
  }

  get draining(): boolean {
    return this.work.draining
  }

  close(): void {
    this.isClosed = true
  }

  private ready(): Delivery | "stop" | undefined {
    const { run, work } = this
    const delivery = work.playback.take()
    if (delivery) {
      if (run.steps.get(delivery.stepId)?.ref.parent !== undefined) work.stir()
      return delivery
    }
    if (!work.playback.reaches(Infinity) || isStopping(run)) return "stop"
    if (run.position >= this.limits.maxEvents) {
      this.breach = new LimitExceeded({ limit: "maxEvents", max: this.limits.maxEvents, subject: "The run's log" })
      return "stop"
    }
    // The children of forgotten steps should not go on for as long as this turn does.
    if (!this.live) work.children.findStrays()
    this.live = true
    return undefined
  }

  readonly request = (request: StepRequest): void => {
    if (this.isClosed) return
    if ((request.kind === "step" || request.kind === "child") && request.compensate) {
      this.compensable.set(request.stepId, request)
    }
    this.work.want(request)
  }

  readonly abandon = (stepId: string): void => {
    if (!this.isClosed) this.work.unwant(stepId)
  }

  readonly diverge = (stepId: string, why: string): Effect.Effect<never, TurnOver> =>
    Effect.suspend(() => {
      this.work.playback.reject(stepId, why)
      this.close()
      return turnOver
    })

  readonly forget = (chosen: ReadonlyArray<string>): Effect.Effect<void, TurnOver> =>
    Effect.suspend(() => this.reconsider("StepsForgotten", withNested(this.run, chosen)))

  readonly retry = (stepIds: ReadonlyArray<string>): Effect.Effect<void, TurnOver> =>
    Effect.suspend(() => this.reconsider("StepsRetried", stepIds))

  private reconsider(_tag: "StepsForgotten" | "StepsRetried", stepIds: ReadonlyArray<string>) {
    // A run that is stopping needs its records, to undo them.
    if (stepIds.length === 0 || isStopping(this.run)) return Effect.void
    this.work.outbox.send({ _tag, stepIds }, () => this.work.children.findStrays())
    return Effect.flatMap(this.work.flush, () => (this.lease.isOver ? turnOver : Effect.void))
  }

  /** How the code ended, unless the log says that it should have gone further or otherwise. */
  verdict(outcome: Outcome | undefined): Outcome | undefined {
    const { playback } = this.work
    if (outcome !== undefined && outcome._tag !== "Defect") playback.reaches(Infinity)
    if (playback.divergence === undefined) return this.breach ? defect(this.breach) : outcome
    const message = describeDivergence(this.run.created.runId, playback.divergence)
    return defect({ name: "Divergence", message, ...playback.divergence })
  }
}

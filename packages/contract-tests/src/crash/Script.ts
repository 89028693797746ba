/** Plays the outside world for one run tree: a worker, the passing of time, and the senders of signals. */
import {
  type EventStoreService,
  type PendingOperation,
  RunControl,
  RunQuery,
  type Signal,
  WorkflowEngine
} from "@runfold/core"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { VirtualClock } from "../rig/VirtualClock.ts"

export interface ScriptedSignal {
  readonly signal: Signal.Signal<any> | string
  readonly payload?: unknown
  /** Only for a wait with this key. By default it answers the next wait for the signal, whatever its key. */
  readonly key?: string | undefined
  /** It is not sent until this much time has passed since the run began, so that timers can fire first. */
  readonly after?: Duration.DurationInput | undefined
}

/** How often a step that answers "not yet" is asked before the test gives up. */
const MAX_ASKINGS = 100

const describeWait = ({ stepId, kind, signal, key, operation }: PendingOperation): string => {
  const keyed = key === undefined ? "" : ` with key ${JSON.stringify(key)}`
  const what = kind === "signal" ? `signal ${JSON.stringify(signal)}${keyed}` : JSON.stringify(operation ?? kind)
  return `step ${JSON.stringify(stepId)} waits for ${what}`
}

export class Script {
  private readonly start: number
  private readonly unsent: Set<ScriptedSignal & { readonly id: string }>
  /** Chosen, and not known to have landed. A crash leaves it here, to be sent again under the same id. */
  private sending: Effect.Effect<void, unknown, RunControl> | undefined
  private askings = 0

  constructor(
    private readonly store: EventStoreService,
    private readonly clock: VirtualClock,
    signals: ReadonlyArray<ScriptedSignal>
  ) {
    this.start = clock.now
    this.unsent = new Set(signals.map((signal, index) => ({ ...signal, id: `scripted-${index}` })))
  }

  private readonly finishSending = Effect.suspend(() =>
    Effect.map(this.sending ?? Effect.void, () => void (this.sending = undefined))
  )

  /** Takes the tree on until its top run has ended and nothing is due. */
  play(rootRunId: string): Effect.Effect<void, unknown, WorkflowEngine | RunControl | RunQuery> {
    return Effect.gen(this, function* () {
      const [engine, query] = [yield* WorkflowEngine, yield* RunQuery]
      for (;;) {
        yield* this.finishSending
        const headers = yield* this.store.list({ kind: "run", limit: Number.MAX_SAFE_INTEGER })
        const runs = headers.map((header) => ({ ...header, runId: header.streamId.slice("run/".length) })).reverse()
        // An ended run's clean-up is not put off, since skipping to it would change the times that the code reads.
        const due = runs.filter(({ open, dueAt }) => dueAt !== null && (!open || dueAt <= this.clock.now))
        const open = runs.filter((run) => run.open)
        const isOver = !open.some(({ runId }) => runId === rootRunId)
        if (due[0]) {
          const resume = engine.resume(due[0].runId, { ifDue: true })
          // A new process meets the code of children that it was not given by replaying their parents.
          const viaParents = isOver ? resume : Effect.zipRight(engine.resume(rootRunId), resume)
          yield* Effect.catchTag(resume, "WorkflowNotFound", () => viaParents)
          continue
        }
        if (isOver) return
        const views = yield* Effect.forEach(open, ({ runId }) => query.get(runId))
        const waits = views.flatMap(({ runId, pending }) => pending.map((wait) => ({ ...wait, runId })))
        yield* this.endAWait(
          waits,
          open.reduce((next, { dueAt }) => Math.min(next, dueAt ?? next), Infinity)
        )
      }
    })
  }

  private endAWait(waits: ReadonlyArray<PendingOperation & { readonly runId: string }>, nextTimer: number) {
    return Effect.gen(this, function* () {
      let next = nextTimer
      for (const scripted of this.unsent) {
        const { signal, payload, key, after = 0, id } = scripted
        const name = typeof signal === "string" ? signal : signal.name
        const wait = waits.find((found) => found.signal === name && (key === undefined || found.key === key))
        if (wait === undefined) continue
        const sendAt = this.start + Math.ceil(Duration.toMillis(after))
        next = Math.min(next, sendAt)
        if (sendAt > this.clock.now) continue
        this.unsent.delete(scripted)
        const options = { id, key: wait.key }
        this.sending = Effect.flatMap(RunControl, (control) =>
          typeof signal === "string"
            ? control.signal(wait.runId, signal, payload, options)
            : control.signal(wait.runId, signal, payload, options)
        )
        return
      }
      if (next < Infinity) return this.clock.moveTo(next)
      const external = waits.find(({ kind }) => kind === "external")
      if (external && this.askings++ < MAX_ASKINGS) return void (yield* (yield* WorkflowEngine).resume(external.runId))
      const stuck = waits.filter(({ kind }) => kind !== "child").map(describeWait)
      const advice = external ? `It was asked ${MAX_ASKINGS} times` : "Add to `signals`"
      return yield* Effect.fail(new Error(`The run cannot end: ${stuck.join(", and ")}. ${advice}`))
    })
  }
}

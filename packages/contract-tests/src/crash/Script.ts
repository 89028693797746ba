/** Plays the outside world for one run tree: a worker, the passing of time, and the senders of signals. */
import {
  type EventStoreService,
  type PendingOperation,
  RunControl,
  RunQuery,
  RunQueue,
  Signal,
  WorkflowEngine
} from "@runfold/core"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { runIdOf } from "../rig/Link.ts"
import type { VirtualClock } from "../rig/VirtualClock.ts"

export interface ScriptedSignal {
  /** A definition from Effect or async code, or a name. */
  readonly signal: { readonly name: string } | string
  readonly payload?: unknown
  /** Only for a wait with this key. By default it answers the next wait for the signal, whatever its key. */
  readonly key?: string | undefined
  /** It is not sent until this much time has passed since the run began, so that timers can fire first. */
  readonly after?: Duration.DurationInput | undefined
}

/** How often a step that answers "not yet" is asked before the test gives up. */
const MAX_ASKINGS = 100

const describeWait = ({ stepId, kind, signal, key, operation, quota }: PendingOperation): string => {
  const keyed = key === undefined ? "" : ` with key ${JSON.stringify(key)}`
  const what =
    kind === "signal" ? `signal ${JSON.stringify(signal)}${keyed}` : JSON.stringify(operation ?? quota ?? kind)
  return `step ${JSON.stringify(stepId)} waits for ${what}`
}

type Wait = PendingOperation & { readonly runId: string }

/**
 * An Effect that takes the tree on until its top run has ended and nothing is due, or else yields why one of its runs is
 * blocked. After a crash, run it again.
 */
export const makeScript = (
  rootRunId: string,
  store: EventStoreService,
  clock: VirtualClock,
  signals: ReadonlyArray<ScriptedSignal>
): Effect.Effect<string | undefined, unknown, WorkflowEngine | RunControl | RunQuery | RunQueue> => {
  const unsent = new Set(
    signals.map(({ after = 0, ...scripted }, index) => ({
      ...scripted,
      id: `scripted-${index}`,
      sendAt: clock.now + Math.ceil(Duration.toMillis(after))
    }))
  )
  /** Chosen, and not known to have landed. A crash leaves it here, to be sent again under the same id. */
  let sending: Effect.Effect<void, unknown, RunControl> = Effect.void
  let askings = 0

  const endAWait = (waits: ReadonlyArray<Wait>, nextTimer: number) =>
    Effect.gen(function* () {
      let next = nextTimer
      for (const scripted of unsent) {
        const { signal: given, payload, key, sendAt, id } = scripted
        const signal = typeof given === "string" ? Signal.make(given) : (given as Signal.Signal<unknown>)
        const wait = waits.find((found) => found.signal === signal.name && (key === undefined || found.key === key))
        if (wait === undefined) continue
        next = Math.min(next, sendAt)
        if (sendAt > clock.now) continue
        unsent.delete(scripted)
        sending = Effect.flatMap(RunControl, (control) =>
          control.signal(wait.runId, signal, payload, { id, key: wait.key })
        )
        return
      }
      const external = waits.find(({ kind }) => kind === "external")
      if (next < Infinity) clock.moveTo(next)
      else if (external && askings++ < MAX_ASKINGS) yield* (yield* WorkflowEngine).resume(external.runId)
      else {
        const stuck = waits.filter(({ kind }) => kind !== "child").map(describeWait)
        const advice = external ? `It was asked ${MAX_ASKINGS} times` : "Add to `signals`"
        yield* Effect.fail(new Error(`The run cannot end: ${stuck.join(", and ")}. ${advice}`))
      }
    })

  return Effect.gen(function* () {
    const [engine, query] = [yield* WorkflowEngine, yield* RunQuery]
    for (;;) {
      yield* sending
      sending = Effect.void
      const headers = yield* store.list({ kind: "run", limit: Number.MAX_SAFE_INTEGER })
      const runs = headers.map((header) => ({ ...header, runId: runIdOf(header) })).reverse()
      const ledgers = yield* store.list({ kind: "quota", limit: Number.MAX_SAFE_INTEGER })
      const open = runs.filter((run) => run.open)
      const blocked = open.find(({ status }) => status === "blocked")
      if (blocked) return (yield* query.get(blocked.runId)).blocked?.message
      const isOver = !open.some(({ runId }) => runId === rootRunId)
      // An ended run's clean-up is not put off, since skipping to it would change the times that the code reads.
      const due = runs.find((run) => run.dueAt !== null && (!run.open || run.dueAt <= clock.now))
      if (due) {
        const resume = engine.resume(due.runId, { ifDue: true })
        // A new process meets the code of children that it was not given by replaying their parents.
        const viaParents = isOver ? resume : Effect.zipRight(engine.resume(rootRunId), resume)
        yield* Effect.catchTag(resume, "WorkflowNotFound", () => viaParents)
      } else if (isOver) return undefined
      else if (ledgers.some(({ dueAt }) => dueAt !== null && dueAt <= clock.now)) yield* (yield* RunQueue).tendQuotas
      else {
        const views = yield* Effect.forEach(open, ({ runId }) => query.get(runId))
        const waits = views.flatMap(({ runId, pending }) => pending.map((wait) => ({ ...wait, runId })))
        yield* endAWait(
          waits,
          [...open, ...(waits.some(({ kind }) => kind === "quota") ? ledgers : [])].reduce(
            (next, { dueAt }) => Math.min(next, dueAt ?? next),
            Infinity
          )
        )
      }
    }
  })
}

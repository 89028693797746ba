/** `signal` with `wait`: the sender follows the run's log until the run has reacted. */
import * as Effect from "effect/Effect"
import type { Env } from "../Env.ts"
import { RunEnded, SignalRejected } from "../kernel/Errors.ts"
import { unreadSignals } from "../kernel/log/Derived.ts"
import { streamIdOf } from "../kernel/log/Index.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import { SignalFate } from "../kernel/run/SignalFate.ts"
import type { StreamHeader } from "../store/EventStore.ts"
import { outlastOutage } from "../store/Retries.ts"
import { readEvents, RunLog, WITHOUT_VALUES } from "../store/RunLog.ts"
import { orMissing } from "./Cascades.ts"
import { type Engine, knownId } from "./Engine.ts"

export interface SentSignal {
  readonly runId: string
  readonly name: string
  readonly id: string
  /** Given if the signal is known to be no repeat. */
  readonly position?: number | undefined
  /** A place in the log up to which no signal had its id. */
  readonly unknownUpTo?: Pick<StreamHeader, "incarnation" | "version"> | undefined
}

/** Before a signal with a chosen id is sent. By a warm fold, so that a long conversation is not loaded for each message. */
export const unknownUpTo = ({ env, warm }: Engine, runId: string, id: string) => {
  const placeIn = ({ signalIds, position, created }: RunState) =>
    Effect.succeed(signalIds.has(id) ? undefined : { incarnation: created.nonce, version: position })
  const place = Effect.zipRight(
    knownId(env, runId),
    warm.visitUnlessRunning(runId, ({ state }) => placeIn(state), placeIn)
  )
  return orMissing(place)
}

/** Where to begin reading. A repeat has the fate of the first signal with its id, which may be far back. */
const startOf = (env: Env, { runId, id, position, unknownUpTo }: SentSignal) => {
  const after = position ?? unknownUpTo?.version
  return after !== undefined
    ? Effect.succeed({ position, after })
    : Effect.map(outlastOutage(env, RunLog.load(env, runId, WITHOUT_VALUES)), ({ state }) => {
        const unread = unreadSignals(state).find((signal) => signal.id === id)
        if (unread) return { position: unread.position, after: unread.position }
        const taker = [...state.steps.values()].find((step) => step.signalId === id)
        return taker?.result?._tag === "Completed"
          ? { position: taker.result.signalPosition, after: taker.lastPosition - 1 }
          : { position: undefined, after: 0 }
      })
}

export const awaitReaction = (env: Env, sent: SentSignal) =>
  Effect.gen(function* () {
    const { runId, name: signal, id } = sent
    const changed = Effect.unsafeMakeLatch(true)
    const start = yield* startOf(env, sent)
    const follower = new SignalFate(id, start.position)
    let { after } = start
    let incarnation = sent.unknownUpTo?.incarnation
    yield* env.store.watch(streamIdOf(runId), (version = Infinity) => version > after && changed.unsafeOpen())
    const readOn = Effect.suspend(() =>
      readEvents(env.store, runId, { after, incarnation }, (event) => {
        follower.add(event)
        after = event.position
      })
    )
    for (;;) {
      yield* changed.whenOpen(changed.close)
      incarnation = (yield* outlastOutage(env, readOn)).incarnation
      const { fate } = follower
      if (fate._tag === "Handled") return
      if (fate._tag === "Rejected") return yield* new SignalRejected({ runId, signal, why: fate.why })
      if (fate._tag === "Overtaken") return yield* new RunEnded({ runId, status: fate.status })
    }
  }).pipe(Effect.scoped)

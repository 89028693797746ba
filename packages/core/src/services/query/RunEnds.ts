/** Waits for runs to end. All who wait for one run share one watch, and its reads. */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import type { Env } from "../../Env.ts"
import { outlastOutage } from "../../store/Retries.ts"
import { hasEnded, streamIdOf } from "../../kernel/log/Index.ts"
import type { RunState } from "../../kernel/log/RunState.ts"
import { readHeader } from "../../store/Paging.ts"
import { type LogError, RunLog, WITHOUT_VALUES } from "../../store/RunLog.ts"

type Waiters = Set<Deferred.Deferred<RunState, LogError>>

const answerAtEnd = (env: Env, runId: string, waiters: Waiters, changed: Effect.Latch) =>
  Effect.gen(function* () {
    const streamId = streamIdOf(runId)
    yield* env.store.watch(streamId, () => changed.unsafeOpen())
    for (;;) {
      yield* changed.whenOpen(changed.close)
      const header = yield* Effect.exit(
        outlastOutage(
          env,
          Effect.suspend(() => readHeader(env.store, streamId))
        )
      )
      if (header._tag === "Success" && header.value && !hasEnded(header.value)) continue
      // One who comes during the load may have reopened the run meanwhile, and waits for the next.
      const asking = [...waiters]
      const loaded = yield* Effect.exit(
        outlastOutage(
          env,
          Effect.map(RunLog.load(env, runId, WITHOUT_VALUES), (log) => log.state)
        )
      )
      if (loaded._tag === "Success" && loaded.value.ending === undefined) continue
      for (const waiter of asking) yield* Deferred.done(waiter, loaded)
    }
  }).pipe(Effect.scoped, Effect.interruptible)

/** The answer yields a run's state once it has ended, which it shares with the other waiters. */
export const makeRunEnds = (env: Env): ((runId: string) => Effect.Effect<RunState, LogError>) => {
  const watches = new Map<string, { waiters: Waiters; changed: Effect.Latch; fiber: Fiber.Fiber<unknown> }>()
  const start = (runId: string) => {
    const waiters: Waiters = new Set()
    const changed = Effect.unsafeMakeLatch()
    return { waiters, changed, fiber: env.background(answerAtEnd(env, runId, waiters, changed)) }
  }
  return (runId) =>
    Effect.acquireUseRelease(
      Effect.sync(() => {
        const watch = watches.get(runId) ?? start(runId)
        const waiter = Deferred.unsafeMake<RunState, LogError>(FiberId.none)
        watches.set(runId, watch)
        watch.waiters.add(waiter)
        watch.changed.unsafeOpen()
        return { ...watch, waiter }
      }),
      ({ waiter }) => Deferred.await(waiter),
      ({ waiters, waiter, fiber }) => {
        waiters.delete(waiter)
        return waiters.size === 0 && watches.delete(runId) ? Fiber.interrupt(fiber) : Effect.void
      }
    )
}

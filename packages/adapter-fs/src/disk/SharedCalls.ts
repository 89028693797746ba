import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"

interface Round<E> {
  readonly ended: Deferred.Deferred<void, E>
  hasBegun: boolean
}

/**
 * Lets concurrent callers share one call, such as the sync of a folder. Each is answered by a call that began after it
 * asked, and so learns all that a call of its own would have told it.
 */
export class SharedCalls<E> {
  private readonly latest = new Map<string, Round<E>>()

  /** Calls with the same key must be alike. Not interruptible, since others may be waiting for this caller's call. */
  run(key: string, call: Effect.Effect<void, E>): Effect.Effect<void, E> {
    return Effect.uninterruptible(
      Effect.suspend(() => {
        const before = this.latest.get(key)
        if (before && !before.hasBegun) return before.ended
        const round = { ended: Deferred.unsafeMake<void, E>(FiberId.none), hasBegun: false }
        this.latest.set(key, round)
        return Effect.exit(before?.ended ?? Effect.void).pipe(
          Effect.flatMap(() => {
            round.hasBegun = true
            return Effect.exit(call)
          }),
          Effect.flatMap((exit) => {
            if (this.latest.get(key) === round) this.latest.delete(key)
            Deferred.unsafeDone(round.ended, exit)
            return exit
          })
        )
      })
    )
  }
}

import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"

/** Rejects with the error itself, where `Effect.runPromise` would wrap it, so that a test can look at its fields. */
export const runOrReject = async <A>(effect: Effect.Effect<A, unknown>): Promise<A> =>
  Exit.getOrElse(await Effect.runPromiseExit(effect), (cause) => {
    throw Cause.squash(cause)
  })

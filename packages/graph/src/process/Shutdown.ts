/**
 * Tells a node that was stopped along with this process from one that was killed alone. A service manager signals every
 * process of a service, in any order, and such a node must run again, as after a crash.
 */
import type { Journal } from "@runfold/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { constants } from "node:os"
import { setTimeout } from "node:timers/promises"
import type { ProcessEnd } from "./Spawn.ts"

/** How long after a node's signal this process may get its own. */
const SIGNAL_GAP_MS = 2000
const POLL_MS = 20

const STOP_CODES = (["SIGHUP", "SIGINT", "SIGKILL", "SIGTERM"] as const).map((name) => 128 + constants.signals[name])

/** A program that traps SIGTERM may exit with any code, even 0, and leave its work half done. */
export const wasStopped = ({ exitCode, groupGotSigterm }: ProcessEnd): boolean =>
  groupGotSigterm || STOP_CODES.includes(exitCode)

export interface SigtermWatch {
  /** The answer tells whether this process has had a SIGTERM since the call. */
  readonly start: () => () => boolean
}

/** An application may take long to get from its SIGTERM to closing its worker, so the signal itself is noted. */
export const makeSigtermWatch: Effect.Effect<SigtermWatch, never, Scope.Scope> = Effect.gen(function* () {
  let count = 0
  let isListening = false
  // It runs first and only once, so other listeners never see it. Alone, it lets the signal end the process as usual.
  const listener = () => {
    count++
    isListening = false
    if (process.listenerCount("SIGTERM") === 0) process.kill(process.pid, "SIGTERM")
  }
  yield* Effect.addFinalizer(() => Effect.sync(() => process.off("SIGTERM", listener)))
  return {
    start: () => {
      if (!isListening) process.prependOnceListener("SIGTERM", listener)
      isListening = true
      const before = count
      return () => count > before
    }
  }
})

/**
 * For a node that a signal stopped. If this process is shutting down too, the step ends by interruption, which records
 * nothing. It waits in real time, since signals know no test clock.
 */
export const interruptOnShutdown = (journal: Journal, gotSigterm: () => boolean): Effect.Effect<void> =>
  Effect.gen(function* () {
    const giveUpAt = performance.now() + SIGNAL_GAP_MS
    while (!journal.draining) {
      if (performance.now() >= giveUpAt && !gotSigterm()) return
      yield* Effect.promise(() => setTimeout(POLL_MS))
    }
    return yield* Effect.interrupt
  })

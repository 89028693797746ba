/**
 * What the process does on a signal. The first interrupts the command, unless the command has asked to hear of it
 * instead. The second exits at once, which the log survives as it does any crash.
 */
import * as Context from "effect/Context"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import type * as Scope from "effect/Scope"
import { ExitCode } from "./program/ExitCode.ts"

const NAMES = ["SIGINT", "SIGTERM", "SIGHUP"] as const
type Name = (typeof NAMES)[number]

/** A launcher such as `npx` passes on the Ctrl-C that the terminal has sent us too. That echo is not a second one. */
const ECHO_MS = 100

export class SignalWatch {
  private first: { readonly name: Name; readonly at: number } | undefined
  private isClaimed = false
  private readonly heard = Deferred.unsafeMake<Name>(FiberId.none)
  private readonly unclaimed = Effect.unsafeMakeLatch()

  constructor() {
    for (const name of NAMES) process.on(name, () => this.receive(name))
  }

  private receive(name: Name): void {
    const at = performance.now()
    if (this.first === undefined) {
      this.first = { name, at }
      // Closing a terminal does not mean cancel. The command is interrupted, which releases the run for a resume.
      if (this.isClaimed && name !== "SIGHUP") Deferred.unsafeDone(this.heard, Effect.succeed(name))
      else this.unclaimed.unsafeOpen()
    } else if (name !== "SIGHUP" && at - this.first.at > ECHO_MS) process.exit(ExitCode[name])
  }

  /** Set once a signal has come. */
  get exitCode(): number | undefined {
    return this.first && ExitCode[this.first.name]
  }

  /** Completes when the command is to be interrupted. */
  readonly interruption: Effect.Effect<void> = this.unclaimed.await

  /** Until the scope closes, SIGINT and SIGTERM only complete the effect that this yields. */
  readonly claim: Effect.Effect<Effect.Effect<Name>, never, Scope.Scope> = Effect.acquireRelease(
    Effect.sync(() => {
      this.isClaimed = true
      return Deferred.await(this.heard)
    }),
    () => Effect.sync(() => (this.isClaimed = false))
  )
}

export class Signals extends Context.Tag("@runfold/cli/Signals")<Signals, SignalWatch>() {}

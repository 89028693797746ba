/** Follows a run and writes nothing. A signal only ends the command. */
import * as Effect from "effect/Effect"
import { exitCodeOfStatus } from "../Failure.ts"
import { display } from "../follow/Display.ts"
import { subscribe } from "../follow/Subscription.ts"
import { printEnding } from "../follow/Report.ts"
import { RunTree } from "../follow/RunTree.ts"
import type { Command } from "../Main.ts"
import { Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"
import { withoutSecrets } from "../views/Secrets.ts"
import { reading } from "../wiring/Engine.ts"
import { findRun } from "./Ids.ts"

export const watch = (id: string, options: { readonly follow: boolean }): Command =>
  Effect.gen(function* () {
    const printer = yield* Output
    const tree = new RunTree(yield* findRun(id))
    yield* Effect.gen(function* () {
      const screen = printer.json ? undefined : yield* display(tree)
      const subscription = yield* subscribe(tree, (run, event, cursor) =>
        screen
          ? screen.onEvent(run, event)
          : printer.out.write(Text.json({ runId: run.runId, event: withoutSecrets(event), cursor }))
      )
      yield* subscription.catchUp
      // An end in the log may have been followed by a reopening.
      while (options.follow && !tree.top?.state.ending) {
        yield* subscription.changes.until(() => tree.top?.state.ending !== undefined)
        yield* subscription.catchUp
      }
    }).pipe(Effect.scoped, Effect.raceFirst(printer.out.closed))
    const state = tree.top?.state
    if (state === undefined) return undefined
    if (!printer.json) yield* printEnding(tree, state)
    return exitCodeOfStatus(state.status)
  }).pipe(Effect.provide(reading))

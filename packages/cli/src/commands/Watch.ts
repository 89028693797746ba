/** Follows a run and writes nothing. A signal only ends the command. */
import * as Effect from "effect/Effect"
import { exitCodeOfStatus } from "../Failure.ts"
import { display } from "../follow/Display.ts"
import { follow } from "../follow/Feed.ts"
import { closingWords } from "../follow/Outcome.ts"
import { Tree } from "../follow/Tree.ts"
import type { Command } from "../Main.ts"
import { Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"
import { withoutSecrets } from "../views/Secrets.ts"
import { reading } from "../wiring/Engine.ts"
import { findRun } from "./Ids.ts"

export const watch = (id: string, options: { readonly follow: boolean }): Command =>
  Effect.gen(function* () {
    const printer = yield* Output
    const tree = new Tree(yield* findRun(id))
    yield* Effect.gen(function* () {
      const screen = printer.json ? undefined : yield* display(tree)
      const feed = yield* follow(tree, (run, event, cursor) =>
        screen
          ? screen.onEvent(run, event)
          : printer.out.write(Text.json({ runId: run.runId, event: withoutSecrets(event), cursor }))
      )
      yield* feed.catchUp
      // An end in the log may have been followed by a reopening.
      while (options.follow && !tree.top?.state.ending) {
        yield* feed.changes.until(() => tree.top?.state.ending !== undefined)
        yield* feed.catchUp
      }
    }).pipe(Effect.scoped, Effect.raceFirst(printer.out.closed))
    const state = tree.top?.state
    if (state === undefined) return undefined
    if (!printer.json) yield* closingWords(tree, state)
    return exitCodeOfStatus(state.status)
  }).pipe(Effect.provide(reading))

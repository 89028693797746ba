/** Moving a run tree between stores, through a file. */
import { Replay } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { randomUUID } from "node:crypto"
import { access, lstat, open, rename, rm } from "node:fs/promises"
import { type CommandError, messageOf, usage } from "../Failure.ts"
import type { Command } from "../Main.ts"
import { Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"
import { creating, reading } from "../wiring/Engine.ts"
import { Settings } from "../wiring/Settings.ts"
import { needLastingStore } from "../wiring/Store.ts"
import { findRun } from "./Ids.ts"
import { cannotRead, textOf } from "./Input.ts"

/** Through a draft beside it, so that a failure leaves an earlier file of that name whole. Only its owner can read it. */
const writeFile = (file: string, text: Stream.Stream<string, CommandError>) => {
  const draft = `${file}.${randomUUID()}.tmp`
  const io = <A>(action: () => Promise<A>) =>
    Effect.tryPromise({
      try: action,
      catch: (error) => usage(`Cannot write ${Text.quote(file)}: ${messageOf(error).replaceAll(draft, file)}`)
    })
  return Effect.acquireUseRelease(
    io(() => open(draft, "wx", 0o600)),
    (handle) =>
      Stream.runForEachChunk(text, (lines) => io(() => handle.appendFile([...lines].join("")))).pipe(
        Effect.zipRight(io(() => handle.sync()))
      ),
    (handle) => Effect.promise(() => handle.close())
  ).pipe(
    Effect.zipRight(io(() => rename(draft, file))),
    Effect.ensuring(Effect.ignore(io(() => rm(draft, { force: true }))))
  )
}

/** The rename would put a file in the place of a device such as `/dev/null`, a pipe or a link. */
const needReplaceable = (file: string) =>
  Effect.flatMap(Effect.option(Effect.tryPromise(() => lstat(file))), (found) =>
    Option.exists(found, (stats) => !stats.isFile())
      ? usage(`Cannot write ${Text.quote(file)}: it is not a regular file. Leave out --output, and redirect stdout`)
      : Effect.void
  )

/** Unlike other output, an export that did not arrive is an error: its run may be purged next. */
const writeStdout = (stdout: NodeJS.WriteStream, text: Stream.Stream<string, CommandError>) => {
  // The bytes are checksummed, so only a terminal gets them escaped.
  const shown = stdout.isTTY ? Text.block : (lines: string) => lines
  const write = (lines: string) =>
    Effect.async<boolean, CommandError>((resume) => {
      stdout.write(shown(lines), (error?: NodeJS.ErrnoException | null) =>
        // A reader such as `head` has all that it wants.
        resume(
          !error || error.code === "EPIPE" ? Effect.succeed(!error) : usage(`Cannot write stdout: ${messageOf(error)}`)
        )
      )
    })
  return Stream.runForEachWhile(Stream.chunks(text), (lines) => write([...lines].join("")))
}

export const exportRun = (id: string, { output }: { readonly output?: string }): Command =>
  Effect.gen(function* () {
    const printer = yield* Output
    const runId = yield* findRun(id)
    const text = (yield* Replay).export(runId)
    if (output !== undefined && output !== "-") {
      yield* needReplaceable(output)
      yield* writeFile(output, text)
      return yield* printer.result({ runId, file: output }, () => [
        `Wrote run ${Text.inline(runId)} to ${Text.inline(output)}.`
      ])
    }
    return yield* writeStdout(printer.out.stream, text)
  }).pipe(Effect.provide(reading))

export const importRun = (file: string): Command =>
  Effect.gen(function* () {
    yield* needLastingStore("import")
    if (file !== "-") yield* Effect.tryPromise({ try: () => access(file), catch: cannotRead(file) })
    const imported = yield* Effect.provide(
      Effect.flatMap(Replay, (replay) => replay.import(textOf(file))),
      creating
    )
    const { command } = yield* Settings
    yield* (yield* Output).result(imported, () => [
      `Imported ${Text.count(imported.runs, "run")}. Nothing starts until it is resumed.`,
      `Look at it with: ${command("show", [imported.runId])}`
    ])
  })

/** Reading what the user hands over. A file named `-` is stdin. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { createReadStream } from "node:fs"
import { Readable } from "node:stream"
import { messageOf, usage, type UsageError } from "../Failure.ts"
import * as Text from "../terminal/Text.ts"

/** Four times the default limit on a value, which leaves room for indentation. */
const MAX_LENGTH = 64 * 1024 * 1024

export const cannotRead = (file: string) => (error: unknown) =>
  usage(`Cannot read ${file === "-" ? "stdin" : Text.quote(file)}: ${messageOf(error)}`)

export const textOf = (file: string): Stream.Stream<string, UsageError> =>
  Stream.fromReadableStream({
    evaluate: () =>
      Readable.toWeb(file === "-" ? process.stdin : createReadStream(file)).pipeThrough(
        new TextDecoderStream("utf-8", { fatal: true })
      ),
    onError: cannotRead(file)
  })

const readText = (file: string) =>
  Stream.runFoldEffect(textOf(file), "", (text, piece) =>
    text.length + piece.length > MAX_LENGTH
      ? cannotRead(file)(`it has more than ${MAX_LENGTH} characters`)
      : Effect.succeed(text + piece)
  )

/** An argument, or with `@FILE` the text of that file. */
export const readArgument = (given: string | undefined): Effect.Effect<string | undefined, UsageError> =>
  given?.startsWith("@") ? readText(given.slice(1)) : Effect.succeed(given)

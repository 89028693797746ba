/**
 * The export format, read and written as a stream. It is JSON Lines: a header; a line for each definition; a line for each
 * run, followed by its records and those of its feeds; and a trailer with the SHA-256 of the lines before it. The top run is the first, and a run
 * comes after its parent and its definition.
 */
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { constants } from "node:buffer"
import { createHash } from "node:crypto"
import type { Definition } from "../services/definitions/Definitions.ts"
import type { RunEvent } from "../kernel/log/Event.ts"
import { decodeFeedRecord } from "../kernel/log/FeedRecord.ts"
import { streamIdOf } from "../kernel/log/Index.ts"
import { decodeEvent } from "../kernel/log/Record.ts"
import { JsonSchema } from "../kernel/log/SerializedError.ts"
import { UnsupportedFormat } from "../store/EventStore.ts"
import { InvalidExport } from "./Replay.ts"

export type ExportEntry =
  | { readonly _tag: "Definition"; readonly definition: Definition }
  /** The next `events` entries are this run's. */
  | { readonly _tag: "Run"; readonly runId: string; readonly events: number }
  /** `record` is the event's text, exactly as it was stored. */
  | { readonly _tag: "Event"; readonly event: RunEvent; readonly record: string }
  /** A record of the latest run's feeds, as it was stored. */
  | { readonly _tag: "Feed"; readonly record: string }

export type ExportError = InvalidExport | UnsupportedFormat

const FORMAT = "runfold-export"
const VERSION = 1

const lineOf = (entry: ExportEntry): string => {
  if ("record" in entry) return entry.record
  return JSON.stringify(
    entry._tag === "Run" ? { run: entry.runId, events: entry.events } : { definition: entry.definition }
  )
}

/** Lines with their line ends. If `entries` fails, the trailer is left out, so that what was written reads as cut. */
export const writeExport = <E>(entries: Stream.Stream<ExportEntry, E>): Stream.Stream<string, E> =>
  Stream.suspend(() => {
    const hash = createHash("sha256")
    const hashed = (line: string) => {
      hash.update(line).update("\n")
      return `${line}\n`
    }
    const header = Stream.succeed(JSON.stringify({ format: FORMAT, version: VERSION }))
    const trailer = Stream.sync(() => `${JSON.stringify({ sha256: hash.digest("hex") })}\n`)
    return header.pipe(Stream.concat(Stream.map(entries, lineOf)), Stream.map(hashed), Stream.concat(trailer))
  })

const Text = Schema.String
const parser = <A, I>(schema: Schema.Schema<A, I>) => {
  const decode = Schema.decodeOption(Schema.parseJson(schema))
  return (line: string) => Option.getOrUndefined(decode(line))
}
const parseHeader = parser(Schema.Struct({ format: Schema.Literal(FORMAT), version: Schema.Number }))
const parseTrailer = parser(Schema.Struct({ sha256: Text }))
const parseRun = parser(Schema.Struct({ run: Text, events: Schema.Int.pipe(Schema.positive()) }))
const parseDefinition = parser(
  Schema.Struct({
    definition: Schema.Struct({
      name: Text,
      version: Text,
      runner: Text,
      code: Text,
      options: Schema.optionalWith(JsonSchema, { exact: true })
    })
  })
)

/** So that a large file of another kind is refused at once, even if it has no line ends. */
const MAX_HEADER_LENGTH = 4096
/** How much text is decoded at a time. */
const SLICE_LENGTH = 1024 * 1024

const invalid = (message: string) => Either.left(new InvalidExport({ message }))
const damaged = (why: string) => invalid(`The export is damaged: ${why}`)
const notAnExport = () => invalid("This is not a Runfold export: its first line is not an export's header")

/** Takes an export's text piece by piece, and holds two lines of it at most. */
class ExportReader {
  private readonly hash = createHash("sha256")
  /** The start of a line whose end has not come. */
  private unfinished = ""
  /** The latest whole line, which is the trailer unless another follows. */
  private latest: string | undefined
  private linesRead = 0
  private run: { readonly runId: string; readonly events: number; position: number } | undefined
  /** Kept until the end, since a wrong checksum would explain it better. */
  private fault: ExportError | undefined

  read(piece: string): Either.Either<Array<ExportEntry>, ExportError> {
    const entries: Array<ExportEntry> = []
    const parts = piece.split(/[\r\n]/)
    for (const [index, part] of parts.entries()) {
      const length = this.unfinished.length + part.length
      if (this.linesRead === 0 && length > MAX_HEADER_LENGTH) return notAnExport()
      if (length > constants.MAX_STRING_LENGTH) return damaged("it has a line that is longer than any record")
      this.unfinished += part
      if (index === parts.length - 1) break
      // `trim` also drops a byte order mark, so a file that an editor has saved again still reads.
      const line = this.unfinished.trim()
      this.unfinished = ""
      const refusal = line === "" ? undefined : this.take(line, entries)
      if (refusal) return refusal
    }
    return Either.right(entries)
  }

  /** Follows the last line end. */
  end(): Either.Either<void, ExportError> {
    if (this.linesRead === 0) return notAnExport()
    const trailer = parseTrailer(this.latest ?? "")
    if (trailer === undefined) return invalid("The export is cut short: its last line is missing")
    if (trailer.sha256 !== this.hash.digest("hex")) return damaged("its content does not match its checksum")
    if (this.fault) return Either.left(this.fault)
    if (this.run === undefined) return invalid("The export holds no run")
    const { runId, events, position } = this.run
    return position < events
      ? damaged(`run ${JSON.stringify(runId)} lacks ${events - position} of its events`)
      : Either.void
  }

  private take(line: string, entries: Array<ExportEntry>): Either.Either<never, ExportError> | undefined {
    if (this.linesRead === 0) {
      const header = parseHeader(line)
      if (header === undefined) return notAnExport()
      if (header.version > VERSION)
        return Either.left(new UnsupportedFormat({ subject: "The export", found: header.version, supported: VERSION }))
    }
    if (this.latest !== undefined) {
      this.hash.update(this.latest).update("\n")
      const entry = this.linesRead === 1 || this.fault ? undefined : this.decode(this.latest)
      if (entry?._tag === "Right") entries.push(entry.right)
      else this.fault ??= entry?.left
    }
    this.latest = line
    this.linesRead++
    return undefined
  }

  private decode(line: string): Either.Either<ExportEntry, ExportError> {
    const { run, linesRead } = this
    if (run && run.position < run.events) {
      const decoded = decodeEvent(streamIdOf(run.runId), ++run.position, line)
      if (Either.isLeft(decoded))
        return decoded.left._tag === "StoreCorrupt" ? invalid(decoded.left.message) : Either.left(decoded.left)
      const event = decoded.right
      const isInPlace = event._tag === "RunCreated" ? run.position === 1 && event.runId === run.runId : run.position > 1
      if (isInPlace) return Either.right({ _tag: "Event", event, record: line })
      return damaged(
        `line ${linesRead} is not ${run.position === 1 ? "the first" : "a later"} event of run ${JSON.stringify(run.runId)}`
      )
    }
    const emitted = decodeFeedRecord("feed", linesRead, line)
    if (run && Either.isRight(emitted) && emitted.right.logPosition <= run.events)
      return Either.right({ _tag: "Feed", record: line })
    const section = parseRun(line)
    if (section) {
      this.run = { runId: section.run, events: section.events, position: 0 }
      return Either.right({ _tag: "Run", runId: section.run, events: section.events })
    }
    const definition = parseDefinition(line)?.definition
    return definition
      ? Either.right({ _tag: "Definition", definition })
      : damaged(`line ${linesRead} starts neither a definition nor a run`)
  }
}

function* slicesOf(text: string): Iterable<string> {
  for (let start = 0; start < text.length; start += SLICE_LENGTH) yield text.slice(start, start + SLICE_LENGTH)
}

/**
 * The entries of an export's text, which may come in any pieces. The checksum is last, so entries can be trusted only
 * once the stream has ended without an error.
 */
export const readExport = <E>(text: Stream.Stream<string, E>): Stream.Stream<ExportEntry, E | ExportError> =>
  Stream.suspend(() => {
    const reader = new ExportReader()
    return Stream.concat(text, Stream.succeed("\n")).pipe(
      Stream.mapConcat(slicesOf),
      Stream.mapEffect((piece) => reader.read(piece)),
      Stream.flattenIterables,
      Stream.concat(Stream.suspend(() => Stream.execute(reader.end())))
    )
  })

/**
 * The export format: JSON Lines. A header, then definitions, then each run's line followed by its records with parents
 * first, then a trailer with the SHA-256 of the lines before it.
 */
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { createHash } from "node:crypto"
import type { Definition } from "../services/definitions/Definitions.ts"
import type { RunEvent } from "../kernel/log/Event.ts"
import { streamIdOf } from "../kernel/log/Index.ts"
import { decodeEvent } from "../kernel/log/Record.ts"
import { JsonSchema } from "../kernel/log/SerializedError.ts"
import { UnsupportedFormat } from "../store/EventStore.ts"
import { InvalidExport } from "./Replay.ts"

const FORMAT = "runfold-export"
const VERSION = 1

const Text = Schema.String
const parser = <A, I>(schema: Schema.Schema<A, I>) => {
  const decode = Schema.decodeOption(Schema.parseJson(schema))
  return (line: string | undefined) => Option.getOrUndefined(decode(line ?? ""))
}
const parseHeader = parser(Schema.Struct({ format: Schema.Literal(FORMAT), version: Schema.Number }))
const parseTrailer = parser(Schema.Struct({ sha256: Text }))
const parseRun = parser(Schema.Struct({ run: Text, events: Schema.Positive }))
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

const checksum = (lines: ReadonlyArray<string>): string =>
  lines.reduce((hash, line) => hash.update(`${line}\n`), createHash("sha256")).digest("hex")

export const exportLines = (
  definitions: ReadonlyArray<Definition>,
  runs: ReadonlyMap<string, ReadonlyArray<string>>
): Array<string> => {
  const lines = [
    JSON.stringify({ format: FORMAT, version: VERSION }),
    ...definitions.map((definition) => JSON.stringify({ definition })),
    ...[...runs].flatMap(([run, records]) => [JSON.stringify({ run, events: records.length }), ...records])
  ]
  return [...lines, JSON.stringify({ sha256: checksum(lines) })].map((line) => `${line}\n`)
}

export interface Exported {
  readonly definitions: ReadonlyArray<Definition>
  /** The top run is first. */
  readonly runs: ReadonlyArray<ReadonlyArray<RunEvent>>
}

/** `trim` also drops a byte order mark, so a file that an editor has saved again still reads. */
export const parseExport = (raw: Iterable<string>): Either.Either<Exported, InvalidExport | UnsupportedFormat> => {
  const invalid = (message: string) => Either.left(new InvalidExport({ message }))
  const lines = Array.from(raw, (line) => line.trim()).filter((line) => line !== "")
  const header = parseHeader(lines[0])
  if (header === undefined) return invalid("This is not a Runfold export: its first line is not an export's header")
  if (header.version > VERSION)
    return Either.left(new UnsupportedFormat({ subject: "The export", found: header.version, supported: VERSION }))
  const trailer = parseTrailer(lines.pop())
  if (trailer === undefined) return invalid("The export is cut short: its last line is missing")
  if (trailer.sha256 !== checksum(lines))
    return invalid("The export is damaged: its content does not match its checksum")
  const definitions: Array<Definition> = []
  const runs: Array<Array<RunEvent>> = []
  for (let index = 1; index < lines.length; index++) {
    const definition = parseDefinition(lines[index])?.definition
    if (definition) {
      definitions.push(definition)
      continue
    }
    const section = parseRun(lines[index])
    if (section === undefined)
      return invalid(`The export is damaged: line ${index + 1} starts neither a definition nor a run`)
    const records = lines.slice(index + 1, index + 1 + section.events)
    const events = Either.all(records.map((record, before) => decodeEvent(streamIdOf(section.run), before + 1, record)))
    if (Either.isLeft(events))
      return events.left._tag === "StoreCorrupt" ? invalid(events.left.message) : Either.left(events.left)
    if (events.right[0]?._tag !== "RunCreated")
      return invalid(`The export is damaged: line ${index + 2} is not a run's first event`)
    runs.push(events.right)
    index += section.events
  }
  return runs.length > 0 ? Either.right({ definitions, runs }) : invalid("The export holds no run")
}

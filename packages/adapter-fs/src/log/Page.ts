/** Reads a page of records from anywhere in a stream's file, without reading what comes before it. */
import type { PlatformError } from "@effect/platform/Error"
import type * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { readAt } from "../disk/Disk.ts"
import { countAt, decodeLine, type Fault, NEWLINE, problemOf } from "./Line.ts"

/** The start of a line, and the number of records before it. */
export interface Cursor {
  readonly offset: number
  readonly count: number
}

export interface Page {
  readonly records: ReadonlyArray<string>
  readonly next: Cursor
}

export interface PageRequest {
  readonly after: number
  /** The last position wanted, which is above `after` and in the file. */
  readonly upTo: number
  /** The end of the last commit. */
  readonly end: number
}

const FIRST_CHUNK = 4096
const MAX_CHUNK = 256 * 1024
/** A page stops at the first record that takes it past this size. */
const PAGE_BYTES = 4 * 1024 * 1024
/** Below this, reading on is cheaper than another probe. */
const BISECT_BYTES = 16 * 1024

/** Gives `visit` each whole line between two offsets, until it answers with something. */
const scan = <A>(
  file: FileSystem.File,
  from: number,
  to: number,
  visit: (line: Buffer, offset: number) => A | undefined
): Effect.Effect<A | undefined, PlatformError> =>
  Effect.gen(function* () {
    let rest: Buffer = Buffer.alloc(0)
    let offset = from
    for (let chunk = FIRST_CHUNK; offset + rest.length < to; chunk = Math.min(chunk * 2, MAX_CHUNK)) {
      const next = offset + rest.length
      // Doubling what is held keeps a very long line linear.
      const length = Math.min(Math.max(chunk, rest.length), to - next)
      rest = Buffer.concat([rest, yield* readAt(file, next, length)])
      for (let stop = rest.indexOf(NEWLINE); stop >= 0; stop = rest.indexOf(NEWLINE)) {
        const answer = visit(rest.subarray(0, stop), offset)
        if (answer !== undefined) return answer
        rest = rest.subarray(stop + 1)
        offset += stop + 1
      }
    }
    return undefined
  })

/** A cursor at most a short way before the first record wanted. */
const bisect = (file: FileSystem.File, { after, end }: PageRequest): Effect.Effect<Cursor, PlatformError> =>
  Effect.gen(function* () {
    let low: Cursor = { offset: 0, count: 0 }
    let high = after === 0 ? 0 : end
    while (high - low.offset > BISECT_BYTES) {
      const middle = Math.floor((low.offset + high) / 2)
      const probe = yield* scan(file, middle, high, (line, offset): Cursor | undefined => {
        // The first is only the end of a line.
        const count = offset === middle ? undefined : countAt(decodeLine(line))
        return count === undefined ? undefined : { offset: offset + line.length + 1, count }
      })
      if (probe && probe.count <= after) low = probe
      else high = middle
    }
    return low
  })

const readFrom = (file: FileSystem.File, start: Cursor, { after, upTo, end }: PageRequest) =>
  Effect.suspend(() => {
    const records: Array<string> = []
    let count = start.count
    let bytes = 0
    const damaged = (offset: number, problem: string): Either.Either<Page, Fault> =>
      Either.left({ _tag: "Damaged", offset, position: after + records.length + 1, problem })
    const MISSING = "a record is missing or out of order"

    const visit = (text: Buffer, offset: number): Either.Either<Page, Fault> | undefined => {
      const line = decodeLine(text)
      if (line._tag === "Newer") return Either.left(line)
      if (line._tag === "Invalid") return count < after ? undefined : damaged(offset, problemOf(text))
      if (line._tag === "Commit") return undefined
      count = line.position
      if (records.length === 0 && count <= after) return undefined
      if (count !== after + records.length + 1) return damaged(offset, MISSING)
      records.push(line.text.toString())
      bytes += text.length
      if (count < upTo && bytes < PAGE_BYTES) return undefined
      return Either.right({ records, next: { offset: offset + text.length + 1, count } })
    }
    return Effect.map(scan(file, start.offset, end, visit), (page) => page ?? damaged(end, MISSING))
  })

/** `hint` is where an earlier page ended. It may be from a removed file of the same name, so it is never trusted. */
export const readPage = (
  file: FileSystem.File,
  request: PageRequest,
  hint: Cursor | undefined
): Effect.Effect<Either.Either<Page, Fault>, PlatformError> => {
  const search = Effect.flatMap(bisect(file, request), (start) => readFrom(file, start, request))
  return hint?.count === request.after
    ? Effect.flatMap(readFrom(file, hint, request), (page) => (Either.isRight(page) ? Effect.succeed(page) : search))
    : search
}

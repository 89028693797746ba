/**
 * Finds a stream's last whole append by reading its file from the end.
 *
 * Only the last append can be torn, because none is written until all before it is durable. A torn one stops short or
 * has holes, which read as zeros; JSON text has none. Anything else that fails its checksum is damage, and is reported
 * rather than dropped, since it may have been acknowledged.
 */
import type { PlatformError } from "@effect/platform/Error"
import type * as FileSystem from "@effect/platform/FileSystem"
import type { StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import { readAt } from "../disk/Disk.ts"
import { countAt, decodeLine, type Fault, NEWLINE, problemOf } from "./Line.ts"

export interface Commit {
  readonly header: StreamHeader
  /** The commit line with its newline, a character a byte. A `Buffer` that is kept would keep its whole 8 KiB pool. */
  readonly line: string
  /** The offset just past it. */
  readonly end: number
}

export interface Tail {
  /** The last commit, or with a fault the last that can be read. */
  readonly commit: Commit | undefined
  readonly fault: Fault | undefined
}

/** Holds a commit line and a few usual records. */
const FIRST_WINDOW = 4096
/** How far back to look for a readable header, once the file is known to be damaged. */
const DAMAGED_WINDOW = 1024 * 1024

/** `window` is the file from `base` to its end. Answers with nothing if that is too little to tell. */
const findTail = (window: Buffer, base: number): Tail | undefined => {
  let end = window.lastIndexOf(NEWLINE) + 1
  let damagedAt: number | undefined
  let position: number | undefined
  /** Set after stepping over a torn append: an intact commit must come right before it. */
  let needsCommit = false

  const answer = (commit?: Commit): Tail => {
    if (damagedAt === undefined) return { commit, fault: undefined }
    const problem = problemOf(window.subarray(damagedAt, window.indexOf(NEWLINE, damagedAt)))
    return { commit, fault: { _tag: "Damaged", offset: base + damagedAt, position: position ?? 1, problem } }
  }

  // A whole commit line that ends in something other than a newline or a hole was not cut short.
  if (window.at(-1) !== 0 && decodeLine(window.subarray(end, -1))._tag === "Commit") damagedAt = end

  while (end > 0) {
    const start = window.subarray(0, end - 1).lastIndexOf(NEWLINE) + 1
    if (start === 0 && base > 0) break
    const bytes = window.subarray(start, end)
    const line = decodeLine(bytes.subarray(0, -1))
    if (line._tag === "Newer") return { commit: undefined, fault: line }

    const count = countAt(line)
    const intact = line._tag === "Commit" && bytes.at(-1) === NEWLINE
    if (needsCommit ? !intact : count === undefined && !bytes.includes(0)) {
      damagedAt = start
      position = undefined
    } else if (damagedAt !== undefined && count !== undefined) position ??= count + 1
    needsCommit = false

    if (line._tag === "Commit") {
      const from = start - line.bytes
      const isLast = end === window.length
      if (isLast && from < 0 && base > 0) return undefined
      if (!isLast || from < 0 || !window.subarray(from, start).includes(0)) {
        return answer({ header: line.header, line: bytes.toString("latin1"), end: base + end })
      }
      needsCommit = true
      end = from
    } else end = start
  }
  return base === 0 || (damagedAt !== undefined && window.length >= DAMAGED_WINDOW) ? answer() : undefined
}

/** Reads about as much as the last append holds, however long the file is. */
export const readTail = (
  file: FileSystem.File,
  size: number,
  length = FIRST_WINDOW
): Effect.Effect<Tail, PlatformError> => {
  const base = Math.max(0, size - length)
  return Effect.flatMap(readAt(file, base, size - base), (window) => {
    const tail = findTail(window, base)
    return tail ? Effect.succeed(tail) : readTail(file, size, length * 4)
  })
}

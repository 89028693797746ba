/**
 * The lines of a stream's file. An append is its records, one a line, and then a commit line, without which they do not
 * count. Every line ends with the CRC-32 of the bytes before that field; later formats must keep this.
 */
import type { StreamHeader } from "@runfold/core"
import { crc32 } from "node:zlib"

export const FORMAT = 1
export const NEWLINE = 0x0a

export interface CommitLine {
  readonly _tag: "Commit"
  readonly header: StreamHeader
  /** The size of the record lines of the same append. */
  readonly bytes: number
}

export type Line =
  | { readonly _tag: "Record"; readonly position: number; readonly text: Buffer }
  | CommitLine
  | { readonly _tag: "Newer"; readonly format: number }
  | { readonly _tag: "Invalid" }

const sealOf = (body: string | Buffer): string => `,"crc32":"${crc32(body).toString(16).padStart(8, "0")}"}`
const SEAL_BYTES = sealOf("").length

const sealed = (body: string): Buffer => Buffer.from(`${body}${sealOf(body)}\n`)

/** `header` is the stream's header after the append. */
export const encodeAppend = (header: StreamHeader, records: ReadonlyArray<string>) => {
  const first = header.version - records.length + 1
  // Records are embedded as they are: parsing and printing them again could change their text.
  const lines = records.map((record, index) => sealed(`{"position":${first + index},"record":${record}`))
  const bytes = lines.reduce((sum, line) => sum + line.length, 0)
  const { streamId, version, ...rest } = header
  const commit = sealed(
    `{"commit":${JSON.stringify({ streamId, version, ...rest })},"bytes":${bytes},"format":${FORMAT}`
  )
  return { whole: Buffer.concat([...lines, commit]), commit }
}

const RECORD_START = /^\{"position":(\d+),"record":/

/** `line` is without its newline. */
export const decodeLine = (line: Buffer): Line => {
  if (line.length <= SEAL_BYTES) return { _tag: "Invalid" }
  const body = line.subarray(0, -SEAL_BYTES)
  if (line.toString("latin1", body.length) !== sealOf(body)) return { _tag: "Invalid" }
  const record = RECORD_START.exec(body.toString("latin1", 0, 40))
  if (record) return { _tag: "Record", position: Number(record[1]), text: body.subarray(record[0].length) }
  const { commit, bytes, format } = JSON.parse(line.toString()) as {
    commit: StreamHeader
    bytes: number
    format: number
  }
  return format === FORMAT ? { _tag: "Commit", header: commit, bytes } : { _tag: "Newer", format }
}

/** The number of records in the file up to the end of this line, if the line tells. */
export const countAt = (line: Line): number | undefined =>
  line._tag === "Record" ? line.position : line._tag === "Commit" ? line.header.version : undefined

/** Why a file cannot be read. */
export type Fault =
  | { readonly _tag: "Damaged"; readonly offset: number; readonly position: number; readonly problem: string }
  | { readonly _tag: "Newer"; readonly format: number }

/** Why a line, given without its newline, is not valid. */
export const problemOf = (line: Buffer): string =>
  line.at(-1) === 0x0d ? "its line endings were changed to CRLF" : "the line does not match its checksum"

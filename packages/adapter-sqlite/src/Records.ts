/** Records as rows of `records`. */
import { crc32 } from "node:zlib"
import { bulk } from "./Bulk.ts"

export type RecordRow = readonly [stream: number, position: number, checksum: number, record: string]

/** SQLite notices damage to its structure, but not to the text in it. The seed ties a record to its position. */
export const checksum = (record: string, position: number): number => crc32(record, position >>> 0) | 0

export const addRecords = (
  rows: Array<RecordRow>,
  key: number,
  after: number,
  records: ReadonlyArray<string>
): void => {
  for (const record of records) rows.push([key, ++after, checksum(record, after), record])
}

export const insertRecords = bulk(
  4,
  (rows) => `INSERT INTO records (stream, position, checksum, record) VALUES ${rows}`
)

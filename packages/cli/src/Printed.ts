/** Reads what an attempt of a graph's node printed, a page at a time. The runner has masked its secrets. */
import * as Effect from "effect/Effect"
import { open } from "node:fs/promises"
import { stripVTControlCharacters } from "node:util"
import { messageOf, ServiceError } from "./Failure.ts"

const PAGE_BYTES = 32_000

export interface PrintedPage {
  readonly file: string
  readonly text: string
  /** The bytes of the file that `text` stands for, and how many it has. */
  readonly from: number
  readonly to: number
  readonly size: number
}

/** Where a page starts: at a line if one starts early enough, and else at a whole character. */
const cleanStart = (bytes: Buffer): number => {
  const line = bytes.subarray(0, bytes.length / 2).indexOf("\n") + 1
  return (
    line ||
    Math.max(
      0,
      bytes.findIndex((byte) => byte >> 6 !== 0b10)
    )
  )
}

const read = async (file: string, before: number): Promise<PrintedPage> => {
  const handle = await open(file)
  try {
    const { size } = await handle.stat()
    const to = Math.min(before, size)
    const start = Math.max(0, to - PAGE_BYTES)
    const { buffer } = await handle.read(Buffer.alloc(to - start), { position: start })
    const skipped = start === 0 ? 0 : cleanStart(buffer)
    return { file, text: stripVTControlCharacters(buffer.toString("utf8", skipped)), from: start + skipped, to, size }
  } finally {
    await handle.close()
  }
}

/** The page that ends at byte `before`, by default the last. There is none if the attempt ran on another machine. */
export const readPrinted = (file: string, before = Infinity): Effect.Effect<PrintedPage | undefined, ServiceError> =>
  Effect.tryPromise({
    try: () =>
      read(file, before).catch((error: NodeJS.ErrnoException) =>
        error.code === "ENOENT" ? undefined : Promise.reject(error)
      ),
    catch: (error) => new ServiceError({ message: `Cannot read the node's output: ${messageOf(error)}` })
  })

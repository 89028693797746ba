/** A file that only takes up space, so that a purge can mark a stream before it removes any, also on a full disk. */
import type { PlatformError } from "@effect/platform/Error"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { randomBytes } from "node:crypto"
import { layoutOf } from "../Layout.ts"
import { type Disk, orMissing } from "./Disk.ts"

/** Enough for a small append and its index entries. */
const PORTION_BYTES = 16 * 1024

/** One for each of the purges that run at once. */
export const PORTIONS = 16

export const isOutOfSpace = ({ cause }: PlatformError): boolean =>
  Predicate.hasProperty(cause, "code") && (cause.code === "ENOSPC" || cause.code === "EDQUOT")

const sizeOf = ({ fs, directory }: Disk): Effect.Effect<number, PlatformError> =>
  Effect.map(orMissing(fs.stat(layoutOf(directory).reserve)), (info) => Number(info?.size ?? 0))

/** As far as there is room. It is random text, because a file system that compresses would give zeros no space. */
export const fillReserve = (disk: Disk): Effect.Effect<void> =>
  Effect.gen(function* () {
    const missing = PORTIONS * PORTION_BYTES - (yield* sizeOf(disk))
    if (missing <= 0) return
    const text = Buffer.from(randomBytes(missing).toString("base64").slice(0, missing))
    yield* disk.fs.writeFile(layoutOf(disk.directory).reserve, text, { flag: "a" })
  }).pipe(Effect.ignore)

/** Only a portion, since other writers may take the space first. */
export const spendReserve = (disk: Disk): Effect.Effect<void> =>
  Effect.flatMap(sizeOf(disk), (size) =>
    disk.fs.truncate(layoutOf(disk.directory).reserve, Math.max(0, size - PORTION_BYTES))
  ).pipe(Effect.ignore)

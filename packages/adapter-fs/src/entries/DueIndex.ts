/**
 * The index of streams that a claim could ever take. An entry is valid in `due/` whatever its time. Distant ones are
 * kept in `later/`, in a folder for their hour, which no poll opens before that hour begins.
 */
import type { PlatformError } from "@effect/platform/Error"
import * as Effect from "effect/Effect"
import * as Iterable from "effect/Iterable"
import * as Option from "effect/Option"
import { join } from "node:path"
import { createEmpty, type Disk, hasReason, orMissing, syncFolder } from "../disk/Disk.ts"
import { layoutOf } from "../Layout.ts"
import { type DueEntry, parseDueEntry, timeOfDueEntry } from "./Entry.ts"

const HOUR_MS = 3_600_000
/** Longer than a usual lease, so that heartbeats and claims take the cheaper way. */
const DISTANT_MS = 300_000

export class DueIndex {
  private readonly paths

  constructor(private readonly disk: Disk) {
    this.paths = layoutOf(disk.directory)
  }

  private hourOf(fileName: string): string {
    return join(this.paths.later, String(Math.floor(timeOfDueEntry(fileName) / HOUR_MS) * HOUR_MS))
  }

  /** Keeps an hour's folder from being removed as an entry goes in. Yields `false`, having done nothing, if it is busy. */
  private withHours(mode: "shared" | "exclusive", effect: Effect.Effect<void, PlatformError>) {
    const { fs, tryLock } = this.disk
    return fs.open(this.paths.laterLock, { flag: "a+" }).pipe(
      Effect.flatMap((lock) => tryLock(lock, mode)),
      Effect.tap((locked) => (locked ? effect : Effect.void)),
      Effect.scoped,
      Effect.uninterruptible
    )
  }

  private addTo(folder: string, fileName: string): Effect.Effect<void, PlatformError> {
    const { fs } = this.disk
    return Effect.zipRight(createEmpty(fs, join(folder, fileName)), syncFolder(this.disk, folder))
  }

  add(fileName: string, now: number): Effect.Effect<void, PlatformError> {
    const { fs } = this.disk
    const addToDue = this.addTo(this.paths.due, fileName)
    if (timeOfDueEntry(fileName) - now < DISTANT_MS) return addToDue
    const hour = this.hourOf(fileName)
    const addToHour = fs.makeDirectory(hour, { recursive: true }).pipe(
      Effect.zipRight(this.addTo(hour, fileName)),
      // Even if the hour was there: whoever made it may have been killed before this point.
      Effect.zipRight(syncFolder(this.disk, this.paths.later))
    )
    return Effect.flatMap(this.withHours("shared", addToHour), (added) => (added ? Effect.void : addToDue))
  }

  drop(fileName: string): Effect.Effect<void, PlatformError> {
    const { fs } = this.disk
    return Effect.catchIf(fs.remove(join(this.paths.due, fileName)), hasReason("NotFound"), () =>
      fs.remove(join(this.hourOf(fileName), fileName))
    )
  }

  /** `FileSystem` can remove a folder only with all that it holds, so it is checked again under the lock. */
  private prune(hour: string): Effect.Effect<void> {
    const { fs } = this.disk
    const removeIfEmpty = Effect.flatMap(fs.readDirectory(hour), (fileNames) =>
      fileNames.length === 0 ? fs.remove(hour, { recursive: true }) : Effect.void
    )
    return Effect.ignore(this.withHours("exclusive", removeIfEmpty))
  }

  /** The entries at or before `now`, earliest first. With `tidy`, removes the empty hours that it meets. */
  find(now: number, { tidy }: { readonly tidy: boolean }): Effect.Effect<Iterable<DueEntry>, PlatformError> {
    const { fs } = this.disk
    const readHour = (hour: string) =>
      Effect.tap(orMissing(fs.readDirectory(hour)), (fileNames) =>
        tidy && fileNames?.length === 0 ? this.prune(hour) : Effect.void
      )
    return Effect.gen(this, function* () {
      const found: Array<{ readonly folder: string; readonly fileName: string; readonly at: number }> = []
      const collect = (folder: string, fileNames: ReadonlyArray<string>) => {
        for (const fileName of fileNames) {
          const at = timeOfDueEntry(fileName)
          if (at <= now) found.push({ folder, fileName, at })
        }
      }
      collect(this.paths.due, yield* fs.readDirectory(this.paths.due))
      const hours = (yield* fs.readDirectory(this.paths.later)).filter((start) => Number(start) <= now)
      for (const hour of hours.map((start) => join(this.paths.later, start))) {
        collect(hour, (yield* readHour(hour)) ?? [])
      }
      found.sort((a, b) => a.at - b.at)
      // Parsed lazily: a claim on a long queue needs only its head.
      return Iterable.filterMap(found, ({ folder, fileName }) => Option.fromNullable(parseDueEntry(folder, fileName)))
    })
  }
}

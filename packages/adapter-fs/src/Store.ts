/**
 * The parts of an open store, and the rule that keeps its index true: entries are durable before the commit that needs
 * them, and go only after the commit that does not. A crash can leave an entry too many, never one too few.
 */
import type { PlatformError } from "@effect/platform/Error"
import type { StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { Disk } from "./disk/Disk.ts"
import { Agenda } from "./entries/Agenda.ts"
import { Catalog } from "./entries/Catalog.ts"
import { dueEntryName } from "./entries/Entry.ts"
import type { StreamFile } from "./log/StreamFile.ts"
import { Streams } from "./log/Streams.ts"

export interface Store {
  readonly disk: Disk
  readonly streams: Streams
  readonly catalog: Catalog
  readonly agenda: Agenda
}

export const makeStore = (disk: Disk, lockTimeoutMs: number): Store => ({
  disk,
  streams: new Streams(disk, lockTimeoutMs),
  catalog: new Catalog(disk),
  agenda: new Agenda(disk)
})

type Header = StreamHeader | undefined

export const addEntries = ({ catalog, agenda }: Store, before: Header, after: StreamHeader, now: number) =>
  Effect.gen(function* () {
    const due = dueEntryName(after)
    if (before === undefined) yield* catalog.add(after)
    if (due !== undefined && due !== dueEntryName(before)) yield* agenda.add(due, now)
  })

/** Cannot fail: the change is already durable, and a leftover entry is harmless. */
const dropEntries = ({ catalog, agenda }: Store, before: Header, after: Header): Effect.Effect<void> =>
  Effect.gen(function* () {
    const due = dueEntryName(before)
    if (due !== undefined && due !== dueEntryName(after)) yield* Effect.ignore(agenda.drop(due))
    if (before !== undefined && after === undefined) yield* Effect.ignore(catalog.drop(before))
  })

export const commit = (
  store: Store,
  stream: StreamFile,
  change: { readonly header: StreamHeader; readonly records: ReadonlyArray<string>; readonly now: number }
): Effect.Effect<void, PlatformError> =>
  addEntries(store, stream.header, change.header, change.now).pipe(
    Effect.zipRight(stream.append(change.header, change.records)),
    Effect.zipRight(dropEntries(store, stream.header, change.header))
  )

/** Entries go before the file's name does: until then its lock keeps out a new stream that would need the same ones. */
export const erase = (store: Store, stream: StreamFile): Effect.Effect<void, PlatformError> =>
  stream.clear().pipe(Effect.zipRight(dropEntries(store, stream.header, undefined)), Effect.zipRight(stream.unlink()))

/** Hints about other connections' commits. */
import type { EventStoreService } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { Database } from "./Database.ts"
import { Poller } from "./Poller.ts"

/** A running step hears of a cancel this soon. */
const STREAM_POLL_MS = 6

/** Each hint costs a worker a claim, so a busy neighbour should not cause many. */
const DUE_POLL_MS = 25

interface StreamWatcher {
  readonly streamId: string
  readonly onChange: (version?: number) => void
  version?: number
}

const VERSIONS = "SELECT s.id, s.version FROM json_each(?) AS given CROSS JOIN streams AS s ON s.id = given.value"

const tellChanged = (db: Database, watchers: ReadonlySet<StreamWatcher>): void => {
  const ids = Array.from(watchers, (watcher) => watcher.streamId)
  const exit = db.read(db.rows<[string, number]>(VERSIONS, [JSON.stringify(ids)]))
  if (Exit.isFailure(exit)) return
  const versions = new Map(exit.value)
  for (const watcher of watchers) {
    const version = versions.get(watcher.streamId)
    if (version !== undefined && version !== watcher.version) watcher.onChange((watcher.version = version))
  }
}

/** A store in memory has no other connection, and so no hints. */
export const hintsOf = (db: Database): Pick<EventStoreService, "watch" | "watchDue"> => {
  const { walPath } = db
  if (walPath === undefined) return {}
  const streams = new Poller<StreamWatcher>(db, walPath, STREAM_POLL_MS, (watchers) => tellChanged(db, watchers))
  const due = new Poller<{ readonly onDue: () => void }>(db, walPath, DUE_POLL_MS, (watchers) => {
    for (const { onDue } of watchers) onDue()
  })
  return {
    watch: (streamId, onChange) => Effect.suspend(() => streams.add({ streamId, onChange })),
    watchDue: (onDue) => Effect.suspend(() => due.add({ onDue }))
  }
}

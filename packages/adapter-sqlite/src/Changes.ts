/** Hints about other connections' commits, from `PRAGMA data_version`. That reads shared memory, and not the disk. */
import type { EventStoreService } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import type { Database } from "./Database.ts"

/** A running step hears of a cancel this soon. */
const STREAM_POLL_MS = 8

/** An idle worker always watches, so this one sets what idling costs. */
const DUE_POLL_MS = 50

/** A poll costs about 2 µs a watcher. With very many, it slows down to stay near a twentieth of the process's time. */
const WATCHERS_PER_MS = 25

/** Registers watchers, and while there are any, gives them to `onCommit` after each commit by another connection. */
const poller = <Watcher>(db: Database, intervalMs: number, onCommit: (watchers: ReadonlySet<Watcher>) => void) => {
  const watchers = new Set<Watcher>()
  const dataVersion = db.rows<[number]>("PRAGMA data_version")
  let seen: number | undefined
  let timer: NodeJS.Timeout | undefined

  const poll = () => {
    const exit = db.now(dataVersion)
    // A failed poll loses a hint at most. The next real operation reports the error.
    const current = Exit.isSuccess(exit) ? exit.value[0]?.[0] : seen
    if (current !== seen) onCommit(watchers)
    seen = current
    timer = undefined
    schedule()
  }
  const schedule = () => {
    if (watchers.size > 0) timer ??= setTimeout(poll, Math.max(intervalMs, watchers.size / WATCHERS_PER_MS)).unref()
  }

  return (watcher: Watcher): Effect.Effect<void, never, Scope.Scope> =>
    Effect.acquireRelease(
      Effect.sync(() => {
        watchers.add(watcher)
        schedule()
      }),
      () =>
        Effect.sync(() => {
          watchers.delete(watcher)
          if (watchers.size > 0) return
          clearTimeout(timer)
          timer = undefined
        })
    )
}

interface StreamWatcher {
  readonly streamId: string
  readonly onChange: (version?: number) => void
  version?: number
}

const VERSIONS = "SELECT s.id, s.version FROM json_each(?) AS given CROSS JOIN streams AS s ON s.id = given.value"

export const changes = (db: Database): Required<Pick<EventStoreService, "watch" | "watchDue">> => {
  const watchStream = poller<StreamWatcher>(db, STREAM_POLL_MS, (watchers) => {
    const ids = Array.from(watchers, (watcher) => watcher.streamId)
    const exit = db.now(db.rows<[string, number]>(VERSIONS, [JSON.stringify(ids)]))
    if (Exit.isFailure(exit)) return
    const versions = new Map(exit.value)
    for (const watcher of watchers) {
      const version = versions.get(watcher.streamId)
      if (version !== undefined && version !== watcher.version) watcher.onChange((watcher.version = version))
    }
  })
  const watchDue = poller<{ readonly onDue: () => void }>(db, DUE_POLL_MS, (watchers) => {
    for (const { onDue } of watchers) onDue()
  })
  return {
    watch: (streamId, onChange) => Effect.suspend(() => watchStream({ streamId, onChange })),
    watchDue: (onDue) => Effect.suspend(() => watchDue({ onDue }))
  }
}

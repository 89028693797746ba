/**
 * What every process saw happen, kept outside the store. All append to one file, a line a write, so the lines are in the
 * order of time and SIGKILL loses none that was written.
 */
import { EventStore } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { createHash, randomUUID } from "node:crypto"
import { openSync, readFileSync, writeSync } from "node:fs"

export type Entry =
  /** The store acknowledged records that end at `version`. An owner's append is `exact`. */
  | {
      readonly _tag: "Acknowledged"
      readonly streamId: string
      readonly version: number
      readonly exact: boolean
      readonly digests: ReadonlyArray<string>
    }
  /** The body of a step began. */
  | {
      readonly _tag: "Ran"
      readonly runId: string
      readonly stepId: string
      readonly key: string
      readonly atMostOnce: boolean
      readonly at: number
    }
  /** The body of a step with a quota came to its end. */
  | { readonly _tag: "Left"; readonly runId: string; readonly stepId: string }

export type Line = Entry & { readonly writer: string }

export type Note = (entry: Entry) => void

export const digest = (record: string): string => createHash("sha256").update(record).digest("base64").slice(0, 11)

export const openLedger = (file: string): Note => {
  const descriptor = openSync(file, "a")
  const writer = randomUUID().slice(0, 8)
  // SIGKILL can cut a write that crosses a page, so a line brings its own start and can be told from a whole one.
  return (entry) => void writeSync(descriptor, `\n${JSON.stringify({ ...entry, writer })};`)
}

export const readLedger = (file: string): Array<Line> =>
  readFileSync(file, "utf8")
    .split("\n")
    .filter((line) => line.endsWith("};"))
    .map((line) => JSON.parse(line.slice(0, -1)) as Line)

/** Notes each acknowledgement of a run's events before the engine hears of it. */
export const witness = (note: Note): Layer.Layer<EventStore, never, EventStore> =>
  Layer.effect(
    EventStore,
    Effect.map(EventStore, (store) => ({
      ...store,
      append: (request) =>
        Effect.tap(store.append(request), (version) => {
          const { streamId, expect, records } = request
          if (records.length === 0 || !streamId.startsWith("run/")) return
          note({ _tag: "Acknowledged", streamId, version, exact: expect._tag !== "Open", digests: records.map(digest) })
        })
    }))
  )

/** Finds the runs that a filter selects, newest first: among the runs' own headers, or through one label's entries. */
import * as Effect from "effect/Effect"
import type { Env } from "../../Env.ts"
import type { InvalidInput } from "../../kernel/Errors.ts"
import { matchesFilter } from "../../kernel/log/Headers.ts"
import { IMPORTING, runIdOf, streamIdOf } from "../../kernel/log/Index.ts"
import { hasLabels } from "../../kernel/log/Labels.ts"
import type { StoreError, StreamFilter, StreamHeader } from "../../store/EventStore.ts"
import { entryId, entryPrefix, LABEL_KIND, namesOf, SURE } from "../../store/LabelIndex.ts"
import { readHeader } from "../../store/Paging.ts"
import { retryBlip } from "../../store/Retries.ts"
import { RunLog, WITHOUT_VALUES } from "../../store/RunLog.ts"
import { orMissing } from "../Cascades.ts"
import type { RunFilter, RunPage } from "../ports/Results.ts"
import { checkFilter, type Selection } from "./Filter.ts"
import { checkPageSize, pageToken } from "./Token.ts"
import { summaryOf } from "./Views.ts"

type Place = NonNullable<StreamFilter["after"]>

/** A run, and where in the list that was walked it was found. */
export interface Found {
  readonly run: StreamHeader
  readonly place: Place
}

/** How many headers are asked for at a time, once a first answer has fallen short. */
const SCAN_PAGE = 500
const READS_AT_ONCE = 16
/** How many of each label's entries are looked at to tell which label has the fewest. */
const SAMPLE = 200

const listAfter = (env: Env, filter: Omit<StreamFilter, "limit">, after: Place | undefined, limit: number) =>
  retryBlip(env.store.list({ ...filter, ...(after && { after }), limit }))

/** The label whose entries are fewest, or else thinnest in time. A later page goes on with the same label. */
const labelToWalk = (env: Env, names: Array<string>, after: Place | undefined) =>
  Effect.gen(function* () {
    const known = names.length === 1 ? names[0] : names.find((name) => after?.streamId.startsWith(entryPrefix(name)))
    if (known !== undefined) return known
    const samples = yield* Effect.forEach(names, (name) =>
      Effect.map(listAfter(env, { kind: LABEL_KIND, name }, after, SAMPLE), (entries) => ({
        name,
        count: entries.length,
        oldest: entries.at(-1)?.createdAt ?? 0
      }))
    )
    return samples.reduce((a, b) => ((b.count - a.count || b.oldest - a.oldest) < 0 ? b : a)).name
  })

/** The entry's run, if that is selected. Its log is read only while one of its labels is being changed. */
const runOf = (env: Env, selection: Selection, names: Array<string>, entry: StreamHeader) =>
  Effect.gen(function* () {
    const run = yield* retryBlip(readHeader(env.store, entry.parent ?? ""))
    if (!run || entryId(run, entry.name) !== entry.streamId) return undefined
    if (run.status === IMPORTING || !matchesFilter(run, { ...selection.streams, limit: 1 })) return undefined
    let isSure = true
    for (const name of names) {
      const own = name === entry.name ? entry : yield* retryBlip(readHeader(env.store, entryId(run, name)))
      if (own === undefined) return undefined
      isSure &&= own.status === SURE
    }
    if (isSure) return run
    const log = yield* orMissing(RunLog.load(env, runIdOf(run.streamId), WITHOUT_VALUES))
    return log && hasLabels(log.state.labels, selection.labels) ? run : undefined
  })

/** At most `limit` runs after a place, and fewer only if there are no more. */
export const findRuns = (
  env: Env,
  selection: Selection,
  limit: number,
  start?: Place
): Effect.Effect<Array<Found>, StoreError> =>
  Effect.gen(function* () {
    const { from, before } = selection
    if (selection.isEmpty) return []
    // Streams that tie with this place may fall on either side of it, and are dropped below.
    let after = start ?? (before === Infinity ? undefined : { createdAt: before, streamId: streamIdOf("") })
    const names = namesOf(selection.labels)
    const byLabel = names.length > 0 && { kind: LABEL_KIND, name: yield* labelToWalk(env, names, after) }
    const found: Array<Found> = []
    for (let size = limit; ; size = Math.max(size, SCAN_PAGE)) {
      const listed = yield* listAfter(env, byLabel || selection.streams, after, size)
      const inTime = listed.filter(({ createdAt }) => createdAt >= from && createdAt < before)
      for (let next = 0; next < inTime.length && found.length < limit; next += READS_AT_ONCE) {
        const places = inTime.slice(next, next + READS_AT_ONCE)
        const runs = byLabel
          ? yield* Effect.forEach(places, (entry) => runOf(env, selection, names, entry), { concurrency: "unbounded" })
          : places
        runs.forEach((run, i) => run && run.status !== IMPORTING && found.push({ run, place: places[i] as Place }))
      }
      const last = listed.at(-1)
      if (!last || listed.length < size || last.createdAt < from || found.length >= limit) return found.slice(0, limit)
      after = { createdAt: last.createdAt, streamId: last.streamId }
    }
  })

export const listRuns = (
  env: Env,
  { limit = 100, after, ...criteria }: RunFilter
): Effect.Effect<RunPage, InvalidInput | StoreError> =>
  Effect.gen(function* () {
    yield* checkPageSize(limit)
    const start = after === undefined ? undefined : yield* pageToken.decode(after)
    const found = yield* findRuns(env, yield* checkFilter(criteria), limit + 1, start)
    const last = found.length > limit ? found[limit - 1] : undefined
    const runs = found.slice(0, limit).map(({ run }) => summaryOf(run))
    return { runs, ...(last && { next: pageToken.encode(last.place) }) }
  })

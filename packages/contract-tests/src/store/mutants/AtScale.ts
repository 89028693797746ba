/** Faults that small streams and small stores do not show. */
import { Headers, type StreamFilter, type StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { LONG_STREAM, MANY_STREAMS } from "../rules/Scale.ts"
import { type Fault, listing, mutant, patch } from "./Mutation.ts"

const ALL = Number.MAX_SAFE_INTEGER
const WINDOW = 2000

/** Checks one field of a filter itself, on the first rows that the store gives for the rest. */
const filteringAfterwards =
  (field: "idPrefix" | "status" | "updatedBefore" | "dueBy"): Fault =>
  (store) => ({
    list: ({ [field]: value, ...rest }: StreamFilter) =>
      value === undefined
        ? store.list(rest)
        : Effect.map(store.list({ ...rest, limit: WINDOW }), (headers) =>
            headers.filter((header) => Headers.matchesFilter(header, { ...rest, [field]: value })).slice(0, rest.limit)
          )
  })

const byClaimableAt = (a: StreamHeader, b: StreamHeader) =>
  (Headers.claimableAt(a) ?? 0) - (Headers.claimableAt(b) ?? 0)

/** A claim that looks only at the first of the due streams, in some order. */
const claimingAmong =
  (order: (a: StreamHeader, b: StreamHeader) => number): Fault =>
  (store) => ({
    claim: (request) =>
      Effect.gen(function* () {
        const due = yield* store.list({ kind: "run", dueBy: request.now, limit: ALL })
        const chosen = due
          .toSorted(order)
          .slice(0, WINDOW)
          .filter((header) => Headers.matchesClaim(header, request))
          .sort(byClaimableAt)
          .slice(0, request.limit)
        yield* Effect.forEach(chosen, (header) => patch(store, header, { dueAt: request.until }))
        return chosen.map((header) => ({ ...header, dueAt: request.until }))
      })
  })

export const scaleMutants = [
  mutant("a read's offset wraps at 65,536", [LONG_STREAM], (store) => ({
    read: (streamId, { after, limit }) => store.read(streamId, { after: after % 2 ** 16, limit })
  })),
  mutant("a stream keeps only its latest 250,000 records", [LONG_STREAM], (store) => ({
    read: (streamId, { after, limit }) =>
      Effect.flatMap(store.read(streamId, { after: 0, limit: 0 }), (page) => {
        const trimmed = Option.match(page, { onNone: () => 0, onSome: ({ header }) => header.version - 250_000 })
        return store.read(streamId, { after: Math.max(after, trimmed), limit })
      })
  })),
  mutant("records past 100,000 are dropped", [LONG_STREAM], (store) => ({
    read: (streamId, { after, limit }) =>
      store.read(streamId, { after, limit: Math.min(limit, Math.max(0, 100_000 - after)) })
  })),
  mutant(
    "a list stops at 2,000 headers",
    [MANY_STREAMS],
    listing((filter) => ({ ...filter, limit: Math.min(filter.limit, WINDOW) }))
  ),
  ...(["idPrefix", "status", "updatedBefore", "dueBy"] as const).map((field) =>
    mutant(`${field} is checked on the newest 2,000`, [MANY_STREAMS], filteringAfterwards(field))
  ),
  mutant("a claim looks at the newest 2,000 due", [MANY_STREAMS], claimingAmong(Headers.listOrder)),
  mutant("a claim filters the 2,000 longest due", [MANY_STREAMS], claimingAmong(byClaimableAt))
]

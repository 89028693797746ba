/** Faults in `list` and `claim`. */
import { type ClaimRequest, Headers, type StreamFilter, type StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { breathe } from "../rules/Concurrency.ts"
import { claiming, type Fault, listing, mutant, patch } from "./Mutation.ts"

const ALL = Number.MAX_SAFE_INTEGER

/** Asks the store without one field and with no limit, and leaves the rest to `finish`. */
const listingWithout =
  (
    field: "idPrefix" | "after" | "dueBy",
    finish: (headers: ReadonlyArray<StreamHeader>, filter: StreamFilter) => ReadonlyArray<StreamHeader>
  ): Fault =>
  (store) => ({
    list: (filter) =>
      Effect.map(store.list({ ...Struct.omit(filter, field), limit: ALL }), (headers) =>
        finish(headers, filter).slice(0, filter.limit)
      )
  })

/** A claim that sees each header as `view` shows it, and does `between` after choosing and before reserving. */
const claimingBy =
  (
    view: (header: StreamHeader) => StreamHeader,
    rank: (header: StreamHeader) => number | null = Headers.claimableAt,
    between: Effect.Effect<void> = Effect.void
  ): Fault =>
  (store) => ({
    claim: (request: ClaimRequest) =>
      Effect.gen(function* () {
        const chosen = (yield* store.list({ kind: "run", limit: ALL }))
          .filter((header) => Headers.matchesClaim(view(header), request))
          .sort((a, b) => (rank(a) ?? 0) - (rank(b) ?? 0))
          .slice(0, request.limit)
        yield* between
        yield* Effect.forEach(chosen, (header) => patch(store, header, { dueAt: request.until }))
        return chosen.map((header) => ({ ...header, dueAt: request.until }))
      })
  })

export const queryingMutants = [
  mutant(
    "list is by updatedAt",
    ["list: newest createdAt first, and the first `limit` of those"],
    listingWithout("after", (headers) => headers.toSorted((a, b) => b.updatedAt - a.updatedAt))
  ),
  mutant(
    "list keeps the first header that it saw",
    ["list: it has the header of every acknowledged append"],
    (store) => {
      const seen = new Map<string, StreamHeader>()
      const first = (h: StreamHeader) => seen.get(h.streamId) ?? (seen.set(h.streamId, h), h)
      return { list: (filter) => Effect.map(store.list(filter), (headers) => headers.map(first)) }
    }
  ),
  mutant(
    "list takes `open: false` for no filter",
    ["list: by kind, name and openness"],
    listing((filter) => (filter.open ? filter : Struct.omit(filter, "open")))
  ),
  mutant(
    "list takes no statuses for all",
    ["list: by any of the statuses, which is nothing if none is given"],
    listing((filter) => (filter.status?.length ? filter : Struct.omit(filter, "status")))
  ),
  mutant(
    "list takes `parent: null` for no filter",
    ["list: by parent, by having no parent, and by root"],
    listing((filter) => (filter.parent ? filter : Struct.omit(filter, "parent")))
  ),
  mutant(
    "idPrefix is a LIKE pattern",
    ["list: idPrefix is plain text, and no pattern"],
    listingWithout("idPrefix", (headers, { idPrefix = "" }) =>
      headers.filter(({ streamId }) => streamId.startsWith(idPrefix.split("%")[0] ?? ""))
    )
  ),
  mutant(
    "updatedBefore includes its own time",
    ["list: updatedBefore takes streams whose updatedAt is below it"],
    listing((filter) =>
      filter.updatedBefore === undefined ? filter : { ...filter, updatedBefore: filter.updatedBefore + 1 }
    )
  ),
  mutant(
    "dueBy looks at dueAt alone",
    ["list: dueBy takes what a claim would, on any route, and reserves nothing"],
    listingWithout("dueBy", (headers, { dueBy }) =>
      headers.filter(({ dueAt }) => dueBy === undefined || (dueAt ?? Infinity) <= dueBy)
    )
  ),
  mutant(
    "list limits before it filters",
    ["list: a stream must match every field, and the limit counts matches"],
    (store) => ({
      list: (filter) =>
        Effect.map(store.list({ ...Struct.pick(filter, "kind", "limit", "after") }), (headers) =>
          headers.filter((header) => Headers.matchesFilter(header, filter))
        )
    })
  ),
  mutant(
    "list pages by createdAt alone",
    ["list: pages have each stream once, also where createdAt is the same"],
    listing((filter) => (filter.after ? { ...filter, after: { ...filter.after, streamId: "" } } : filter))
  ),
  mutant(
    "list looks up the stream that it continues after",
    ["list: a page continues after a stream that was removed, whatever was added"],
    listingWithout("after", (headers, { after }) =>
      headers.slice(headers.findIndex(({ streamId }) => streamId === after?.streamId) + 1)
    )
  ),
  mutant(
    "claim leaves streams that are not open",
    ["claim: takes streams whose dueAt is at or before now, open or not"],
    claimingBy((header) => ({ ...header, held: header.held || !header.open }))
  ),
  mutant(
    "claim leaves streams that are due just now",
    ["claim: takes streams whose dueAt is at or before now, open or not"],
    claiming((request) => ({ ...request, now: request.now - 1 }))
  ),
  mutant(
    "claim takes held streams",
    ["claim: leaves a held stream until it is let go"],
    claimingBy((header) => ({ ...header, held: false }))
  ),
  mutant(
    "claim takes leased streams",
    ["claim: leaves a leased stream until the lease ends or is released"],
    claimingBy((header) => ({ ...header, leaseUntil: null }))
  ),
  mutant(
    "claim looks at the first route alone",
    ["claim: takes only the given routes, as last patched"],
    claiming((request) => ({ ...request, routes: request.routes.slice(0, 1) }))
  ),
  mutant(
    "claim ignores exceptNames",
    ["claim: by name and exceptNames, before the limit is counted"],
    claiming((request) => Struct.omit(request, "exceptNames"))
  ),
  mutant(
    "claim orders by dueAt alone",
    ["claim: takes at most `limit`, first those that have been claimable longest"],
    claimingBy(
      (header) => header,
      (header) => header.dueAt
    )
  ),
  mutant(
    "claim takes a lease",
    [
      "claim: moves dueAt to `until`, answers with that header, and changes nothing else",
      "claim: a reserved stream comes due again at `until`, or when an append says so"
    ],
    (store) => ({
      claim: (request) =>
        Effect.tap(
          store.claim(request),
          Effect.forEach((header) => patch(store, header, { leaseUntil: request.until }))
        )
    })
  ),
  mutant(
    "a claim is handed out twice",
    ["claim: concurrent claims never share a stream"],
    claimingBy((header) => header, Headers.claimableAt, breathe)
  )
]

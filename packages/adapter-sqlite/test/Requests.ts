import * as Effect from "effect/Effect"
import * as Option from "effect/Option"

export const create = (store, streamId, records = ["1"], fields = {}) => {
  const identity = { kind: "run", name: "order", parent: null, root: streamId, createdAt: 1 }
  const index = { status: "paused", open: true, held: false, route: "main", dueAt: null, leaseUntil: null, owner: null }
  const header = { ...identity, ...index, ...fields }
  return store.append({ streamId, incarnation: "i", expect: { _tag: "New", header }, records, now: header.createdAt })
}

export const append = (store, streamId, records = ["2"], patch = {}) =>
  store.append({ streamId, incarnation: "i", expect: { _tag: "Open" }, records, patch, now: 2 })

export const appendAt = (store, streamId, version, records = ["2"], now = 2) =>
  store.append({ streamId, incarnation: "i", expect: { _tag: "Exact", version }, records, now })

export const recordsOf = (store, streamId, after = 0) =>
  Effect.map(store.read(streamId, { after, limit: 100_000 }), (page) => Option.getOrUndefined(page)?.records)

export const range = (count) => Array.from({ length: count }, (_, index) => index)

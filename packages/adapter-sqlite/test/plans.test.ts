import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { append, appendAt, create, range } from "./Requests.ts"
import { observed, outsider } from "./Support.ts"

/** How the statements of an operation reach the two tables. The store never runs ANALYZE, so size changes no plan. */
const accessesOf = async (operation, prepare = () => Effect.void) =>
  Effect.gen(function* () {
    const { store, log, filename } = yield* observed
    yield* Effect.all([create(store, "a", ["1", "2"], { dueAt: 1 }), create(store, "b"), prepare(store)])
    log.length = 0
    yield* operation(store)
    const db = outsider(filename)
    const lines = log
      .filter(({ sql }) => !sql.endsWith("COMMIT"))
      .flatMap(({ sql, parameters = [] }) => db.prepare(`EXPLAIN QUERY PLAN ${sql}`).all(...parameters))
      .map(({ detail }) => detail)
      .filter((line) => /^(SCAN|SEARCH) (s|streams|records)\b/.test(line))
    return new Set(lines.map((line) => line.replace(/^SEARCH \w+ USING (COVERING INDEX|INDEX|INTEGER) /, "")))
  }).pipe(Effect.scoped, Effect.runPromise)

const byKey = "PRIMARY KEY (rowid=?)"
const byId = "streams_by_id (id=?)"
const byPrefix = "streams_by_id (id>? AND id<?)"
const newest = "(created_at,id)<(?,?)"
const shelves = (index, columns) => [
  byKey,
  `${index} (${columns})`,
  `${index} (${columns} AND shelf>?)`,
  `${index} (${columns} AND shelf=? AND ${newest})`
]
const byShelf = shelves("streams_by_shelf", "kind=?")
const byName = shelves("streams_by_name", "kind=? AND name=?")
const byLane = [
  byKey,
  "streams_by_due (route=?)",
  "streams_by_due (route=? AND name>?)",
  "streams_by_due (route=? AND name=? AND claimable_at<?)"
]

it.each([
  [{}, byShelf],
  [{ status: ["paused", "failed"] }, byShelf],
  [{ open: true, parent: null, updatedBefore: 5 }, byShelf],
  [{ after: { createdAt: 5, streamId: "a" } }, byShelf],
  [{ name: "order", status: ["paused"], parent: null }, byName],
  [{ parent: "a", status: ["paused"] }, [byKey, `streams_by_parent (parent=? AND ${newest})`]],
  [{ root: "a", open: true }, [byKey, byId, `streams_by_root (root=? AND ${newest})`]],
  [{ idPrefix: "a", name: "order" }, [byKey, byPrefix]],
  [{ dueBy: 5, name: "order" }, [...byLane, "streams_by_due", "streams_by_due (route>?)"]]
])("list %j seeks in an index", async (filter, expected) => {
  expect(await accessesOf((store) => store.list({ kind: "run", limit: 10, ...filter }))).toEqual(new Set(expected))
})

it("list takes a common prefix in list order, and does not sort all that have it", async () => {
  const fill = (store) => Effect.forEach(range(2100), (id) => create(store, `run-${id}`), { concurrency: "unbounded" })
  const list = (store) =>
    Effect.tap(store.list({ kind: "run", idPrefix: "run-", limit: 10 }), (page) => expect(page).toHaveLength(10))
  expect(await accessesOf(list, fill)).toEqual(new Set([byPrefix, ...byShelf]))
})

it.each([{}, { name: "order" }, { exceptNames: ["ship"] }])("claim %j seeks among the due streams", async (names) => {
  const claim = (store) => store.claim({ now: 5, until: 9, routes: ["main", "any"], limit: 10, ...names })
  expect(await accessesOf(claim)).toEqual(new Set(byLane))
})

it("append, read and remove seek their streams", async () => {
  const operations = (store) =>
    Effect.all([
      Effect.all([append(store, "a"), append(store, "b")], { concurrency: 2 }),
      store.read("a", { after: 0, limit: 10 }),
      store.remove({ streamId: "a", incarnation: "i", version: 3 })
    ])
  const records = ["records_by_position (stream=?)", "records_by_position (stream=? AND position>? AND position<?)"]
  expect(await accessesOf(operations)).toEqual(new Set([byKey, byId, ...records]))
})

it("a group of appends at exact versions seeks each stream", async () => {
  const group = (store) => Effect.all([appendAt(store, "a", 2), appendAt(store, "b", 1)], { concurrency: "unbounded" })
  expect(await accessesOf(group)).toEqual(new Set([byId, byKey]))
})

import { EventStore } from "@runfold/core"
import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { MemoryStore } from "../src/index.ts"

const create = (store, streamId, fields = {}) => {
  const identity = { kind: "run", name: "order", parent: null, root: streamId, createdAt: 1 }
  const index = { status: "paused", open: true, held: false, route: "main", dueAt: null, leaseUntil: null, owner: null }
  const header = { ...identity, ...index, ...fields }
  const expectNew = { _tag: "New", header }
  return Effect.runSync(
    store.append({ streamId, incarnation: "i", expect: expectNew, records: ["1"], now: header.createdAt })
  )
}

it("is a new store each time its layer is built", () => {
  const layer = MemoryStore.layer()
  const createOne = Effect.map(EventStore, (store) => create(store, "a")).pipe(Effect.provide(layer))
  expect([Effect.runSync(createOne), Effect.runSync(createOne)]).toEqual([1, 1])
})

it("hints at appends, so that engines that share it need not wait for a poll", () =>
  Effect.gen(function* () {
    const store = yield* MemoryStore.make
    const heard = []
    yield* store.watch("a", (version) => heard.push(version))
    yield* store.watchDue(() => heard.push("due"))
    create(store, "b")
    create(store, "a", { dueAt: 5 })
    expect(heard).toEqual([1, "due"])
  }).pipe(Effect.scoped, Effect.runSync))

it("gives out copies of headers", () => {
  const store = Effect.runSync(MemoryStore.make)
  create(store, "a")
  const list = store.list({ kind: "run", limit: 1 })
  Effect.runSync(list)[0].status = "changed"
  Effect.runSync(store.read("a", { after: 0, limit: 0 })).value.header.status = "changed"
  expect(Effect.runSync(list)[0].status).toBe("paused")
})

describe("behind 10,000 newer paused streams", () => {
  const store = Effect.runSync(MemoryStore.make)
  const old = { name: "ship", status: "failed", open: false, parent: "top", root: "top", dueAt: 5 }
  for (let index = 0; index < 3; index++) create(store, `run/old-${index}`, { ...old, createdAt: index })
  for (let index = 0; index < 10_000; index++) {
    create(store, `run/new-${index}`, { createdAt: 100 + index, dueAt: index % 2 === 0 ? null : 1e9 + index })
  }

  /** Each header that is looked at is compared with this field of the request. */
  const counting = (request, field) => {
    const value = request[field]
    const counted = { ...request, looks: 0 }
    return Object.defineProperty(counted, field, { get: () => (counted.looks++, value) })
  }

  it.each([
    [{}, "run/new-9999"],
    [{ parent: null, idPrefix: "run/" }, "run/new-9999"],
    [{ after: { createdAt: 105, streamId: "" } }, "run/new-4"],
    ...[{ name: "ship" }, { status: ["failed"] }, { open: false }, { parent: "top" }, { root: "top" }].map((f) => [
      f,
      "run/old-2"
    ]),
    ...[{ idPrefix: "run/old" }, { updatedBefore: 50 }, { dueBy: 50 }].map((filter) => [filter, "run/old-2"])
  ])("list %j looks at few", (fields, first) => {
    const filter = counting({ kind: "run", limit: 3, ...fields }, "kind")
    const page = Effect.runSync(store.list(filter))
    expect([page.length, page[0].streamId]).toEqual([3, first])
    expect(filter.looks).toBeLessThan(20)
  })

  it.each([{ now: 50 }, { now: 2e9, exceptNames: ["order"] }])("claim %j looks at few", (fields) => {
    const request = counting({ until: 3e9, routes: ["main"], limit: 1, ...fields }, "now")
    expect(Effect.runSync(store.claim(request))).toMatchObject([{ name: "ship" }])
    expect(request.looks).toBeLessThan(20)
  })
})

import { MemoryStore } from "@runfold/adapter-memory"
import { StoreUnavailable } from "@runfold/core"
import { Effect, Exit, Scope } from "effect"
import { expect, it } from "vitest"
import { withPolledHints } from "../src/store/Hints.ts"

const index = { status: "open", open: true, held: false, route: "r", dueAt: null, leaseUntil: null, owner: null }
const header = { kind: "k", name: "n", parent: null, root: "r", createdAt: 0, ...index }
const append = (store, streamId, expected = { _tag: "Open" }, incarnation = "1") =>
  Effect.runSync(store.append({ streamId, incarnation, expect: expected, records: ["{}"], now: 0 }))
const create = (store, streamId, incarnation) => append(store, streamId, { _tag: "New", header }, incarnation)

/** `elsewhere` is the same store as another process has it, and no hint crosses over. */
const setUp = () => {
  const elsewhere = Effect.runSync(MemoryStore.make)
  const rig = { elsewhere, timers: new Set(), reads: [], isDown: false }
  const read = (streamId, options) => {
    rig.reads.push(streamId)
    return rig.isDown ? Effect.fail(new StoreUnavailable({ message: "down" })) : elsewhere.read(streamId, options)
  }
  const after = (_, callback) => (rig.timers.add(callback), () => rig.timers.delete(callback))
  const polling = { host: { after }, pollMs: 1, background: Effect.runSync }
  const store = withPolledHints({ append: elsewhere.append, read }, polling)
  const poll = () => {
    rig.reads = []
    for (const timer of Array.from(rig.timers)) if (rig.timers.delete(timer)) timer()
    return rig.reads
  }
  const watch = (streamId) => {
    const [heard, scope] = [[], Effect.runSync(Scope.make())]
    const watching = store.watch(streamId, (version) => heard.push(version))
    Effect.runSync(Scope.extend(watching, scope))
    return { heard, stop: () => Effect.runSync(Scope.close(scope, Exit.void)) }
  }
  return Object.assign(rig, { store, poll, watch })
}

it("watchers of a stream share a read, hear of each change once, and leave no timer behind", () => {
  const { elsewhere, poll, watch, timers } = setUp()
  create(elsewhere, "a")
  expect(timers.size).toBe(0)
  const [first, second] = [watch("a"), watch("a")]
  expect([poll(), poll()]).toEqual([["a"], ["a"]])
  append(elsewhere, "a")
  poll()
  const late = watch("a")
  poll()
  expect([first.heard, second.heard, late.heard]).toEqual([[1, 2], [1, 2], [2]])
  for (const { stop } of [first, second, late]) stop()
  expect(timers.size).toBe(0)
})

it("an append stands in for the next poll", () => {
  const { store, poll, watch } = setUp()
  const { heard } = watch("a")
  create(store, "a")
  expect([poll(), poll(), heard]).toEqual([[], ["a"], [1]])
})

it("a stream that is replaced or removed is told with no version, also after an outage", () => {
  const rig = setUp()
  const remove = (incarnation) => Effect.runSync(rig.elsewhere.remove({ streamId: "a", incarnation, version: 1 }))
  create(rig.elsewhere, "a")
  const { heard } = rig.watch("a")
  rig.poll()
  remove("1")
  create(rig.elsewhere, "a", "2")
  rig.poll()
  remove("2")
  rig.isDown = true
  rig.poll()
  expect(heard).toEqual([1, undefined])
  rig.isDown = false
  rig.poll()
  rig.poll()
  expect(heard).toEqual([1, undefined, undefined])
})

it.each([100, 1000])("%i streams take turns at twenty reads a poll", (count) => {
  const { poll, watch } = setUp()
  const ids = Array.from({ length: count }, (_, at) => `s${at}`)
  ids.forEach(watch)
  const polls = Array.from({ length: count / 20 }, poll)
  expect([polls[0].length, polls.flat()]).toEqual([20, ids])
})

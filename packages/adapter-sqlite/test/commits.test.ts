import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import { statSync } from "node:fs"
import { setImmediate } from "node:timers/promises"
import { expect, it } from "vitest"
import { append, appendAt, create, range, recordsOf } from "./Requests.ts"
import { eventLoopRound, newFile, observed, outsider, withStore } from "./Support.ts"

const test = (name, body) => it(name, () => Effect.runPromise(Effect.scoped(Effect.gen(body))))

const commitsIn = (log) => log.filter(({ sql }) => sql === "IMMEDIATE COMMIT").length

test("a hundred runs share each commit, which takes a few statements", function* () {
  const { store, log } = yield* observed
  const run = (id) => Effect.zipRight(create(store, `run-${id}`), Effect.replicateEffect(append(store, `run-${id}`), 9))
  yield* Effect.forEach(range(100), run, { concurrency: "unbounded" })
  expect(commitsIn(log)).toBe(10)
  expect(log.length).toBeLessThan(10 * 12)
})

test("a lone append takes three statements, and writes its header, its record and one index", function* () {
  const { store, log, filename } = yield* observed
  yield* create(store, "a", ["1"], { parent: "p", root: "p", dueAt: 1, leaseUntil: 9 })
  const before = statSync(`${filename}-wal`).size
  log.length = 0
  yield* append(store, "a", ["2", "3"], { status: "paused", dueAt: 1, leaseUntil: 9 })
  expect(log.map(({ sql }) => sql.split(" ")[0])).toEqual(["SELECT", "UPDATE", "INSERT", "IMMEDIATE"])
  const frameBytes = 24 + 2048
  expect((statSync(`${filename}-wal`).size - before) / frameBytes).toBe(3)
})

test("one that only adds records takes one statement", function* () {
  const { store, log } = yield* observed
  yield* create(store, "a", ["1"])
  log.length = 0
  expect(yield* appendAt(store, "a", 1, ["2", "3"], 1e13)).toBe(3)
  expect(log).toHaveLength(1)
  expect(yield* recordsOf(store, "a", 0)).toEqual(["1", "2", "3"])
})

test("a group of such appends takes three statements", function* () {
  const { store, log } = yield* observed
  yield* Effect.forEach(range(8), (id) => create(store, `run-${id}`))
  log.length = 0
  yield* Effect.forEach(range(8), (id) => appendAt(store, `run-${id}`, 1, [`"${id}"`]), { concurrency: "unbounded" })
  expect(log.map(({ sql }) => sql.trim().split(" ")[0])).toEqual(["SELECT", "UPDATE", "INSERT", "IMMEDIATE"])
  for (const id of range(8)) expect(yield* recordsOf(store, `run-${id}`)).toEqual(["1", `"${id}"`])
})

test("in a group, an append that is stale, repeated or backdated is told apart from the rest", function* () {
  const { store } = yield* observed
  yield* Effect.forEach(["twice", "stale", "early"], (id) => create(store, id, ["1"], { createdAt: 2 }))
  const twice = appendAt(store, "twice", 1)
  const group = [twice, twice, appendAt(store, "stale", 2), appendAt(store, "early", 1, ["2"], 1)]
  const answers = yield* Effect.all(
    group.map((one) => Effect.catchTag(one, "AppendConflict", () => Effect.succeed("conflict"))),
    { concurrency: "unbounded" }
  )
  expect(answers).toEqual([2, "conflict", "conflict", 2])
  expect(yield* recordsOf(store, "twice")).toEqual(["1", "2"])
  expect(yield* store.list({ kind: "run", updatedBefore: 2, limit: 9 })).toMatchObject([{ streamId: "early" }])
})

test("a burst is cut into commits of a bounded size", function* () {
  const { store, log } = yield* observed
  yield* Effect.forEach(range(1200), (id) => create(store, `run-${id}`), { concurrency: "unbounded" })
  expect(commitsIn(log)).toBeGreaterThanOrEqual(3)
  log.length = 0
  const large = [`"${"x".repeat(3 * 1024 * 1024)}"`]
  yield* Effect.forEach(range(4), () => append(store, "run-0", large), { concurrency: "unbounded" })
  expect(commitsIn(log)).toBe(2)
  expect(yield* recordsOf(store, "run-0", 1)).toHaveLength(2)
})

test("a long stream is removed in pieces, and what an interrupted removal leaves goes with the next", function* () {
  const { store, log, query } = yield* observed
  const remove = (streamId, version) => store.remove({ streamId, incarnation: "i", version })
  const stored = Effect.map(query("SELECT count(*) FROM records"), ([[count]]) => count)
  yield* create(store, "long", range(9000).map(String))
  log.length = 0
  const removal = yield* Effect.fork(remove("long", 9000))
  yield* Effect.repeat(
    Effect.promise(() => setImmediate()),
    { until: () => commitsIn(log) > 0 }
  )
  yield* Fiber.interrupt(removal)
  expect(yield* recordsOf(store, "long")).toBeUndefined()
  expect(yield* stored).toBeGreaterThan(0)

  yield* create(store, "long", ['"new"'])
  expect(yield* recordsOf(store, "long")).toEqual(['"new"'])
  yield* remove("long", 1)
  expect(yield* stored).toBe(0)
})

test("a timer fires between two commits of a writer that never rests", function* () {
  const { store } = yield* observed
  yield* create(store, "a")
  let fired = false
  setTimeout(() => (fired = true))
  const due = performance.now() + 3
  while (performance.now() < due) yield* append(store, "a")
  yield* Effect.replicateEffect(append(store, "a"), 2)
  expect(fired).toBe(true)
})

test("while another process holds the lock, writes wait, and reads, empty claims and timers go on", function* () {
  const { store, filename } = yield* observed
  yield* create(store, "a")
  const other = outsider(filename).exec("BEGIN IMMEDIATE")
  const waiting = yield* Effect.fork(append(store, "a"))
  yield* Effect.replicateEffect(eventLoopRound, 20)
  expect(yield* recordsOf(store, "a")).toEqual(["1"])
  expect(yield* store.claim({ now: 1, until: 2, routes: ["main"], limit: 1 })).toEqual([])
  expect(Option.isNone(yield* Fiber.poll(waiting))).toBe(true)
  other.exec("COMMIT")
  expect(yield* Fiber.join(waiting)).toBe(2)
})

it("opens once another process lets go of a new file", async () => {
  const filename = newFile()
  const other = outsider(filename).exec("BEGIN EXCLUSIVE")
  const opened = withStore({ filename }, (store) => create(store, "a"))
  await Effect.runPromise(Effect.replicateEffect(eventLoopRound, 20))
  other.exec("COMMIT")
  expect(await opened).toBe(1)
})

it("gives up on a lock after lockTimeout, and says so", () => {
  const filename = newFile()
  return withStore({ filename, lockTimeout: 20 }, (store) =>
    Effect.gen(function* () {
      const other = outsider(filename).exec("BEGIN IMMEDIATE")
      const message = expect.stringContaining("another process has kept it locked for over 20 ms")
      expect(yield* Effect.flip(create(store, "a"))).toMatchObject({ _tag: "StoreUnavailable", message })
      other.exec("COMMIT")
      expect(yield* create(store, "a")).toBe(1)
    })
  )
})

it("commits what is waiting when it closes", async () => {
  const filename = newFile()
  const fiber = await withStore({ filename }, (store) => Effect.sync(() => Effect.runFork(create(store, "a"))))
  expect(await Effect.runPromise(Fiber.join(fiber))).toBe(1)
  expect(await withStore({ filename }, (store) => recordsOf(store, "a"))).toEqual(["1"])
})

/** Ends once twenty rounds of timers in a row, which is several poll intervals, have run no statement. */
const untilSilent = (log) =>
  Effect.repeat(
    Effect.suspend(() => Effect.as(Effect.replicateEffect(eventLoopRound, 20), log.length)),
    { until: (before) => before === log.length }
  )

test("polls stop when the last watcher leaves", function* () {
  const { store, log } = yield* observed
  const polled = Effect.repeat(eventLoopRound, { until: () => log.some(({ sql }) => sql === "PRAGMA data_version") })
  yield* Effect.scoped(
    Effect.zipRight(
      store.watch("a", () => {}),
      polled
    )
  )
  log.length = 0
  yield* Effect.replicateEffect(eventLoopRound, 40)
  expect(log).toEqual([])
})

test("polls stop while the store is quiet, and the next commit is still noticed", function* () {
  const { store, log, filename } = yield* observed
  const heard = yield* Deferred.make()
  yield* store.watch("a", (version) => Deferred.unsafeDone(heard, Effect.succeed(version)))
  yield* untilSilent(log)
  yield* Effect.promise(() => withStore({ filename }, (other) => create(other, "a")))
  expect(yield* heard).toBe(1)
})

/** What waiting costs the store does not grow with the number of those who wait, and they still miss nothing. */
import { type EventStoreService, Host, Step } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import assert from "node:assert/strict"
import { ROUND_MS } from "../Activity.ts"
import { type Cluster, type NodeOptions, rule } from "../Cluster.ts"
import { Gate, Go, range, workflow } from "../Fixtures.ts"

/** An engine that gets no hints from its store, polls only when it is told to, and counts what it asks of the store. */
const metered = Effect.fnUntraced(function* (cluster: Cluster, options: NodeOptions) {
  const timers = new Set<{ readonly callback: () => void }>()
  let [calls, rows] = [0, 0]
  let isOver = false
  const host = Effect.map(Host, (real) => ({
    ...real,
    after: (ms: number, callback: () => void) => {
      if (ms <= ROUND_MS || isOver) return real.after(ms, callback)
      const timer = { callback }
      timers.add(timer)
      return () => void timers.delete(timer)
    }
  }))
  const through = ({ append, read, list, claim, remove }: EventStoreService): EventStoreService => ({
    append,
    claim,
    remove,
    read: (streamId, range) => Effect.tap(read(streamId, range), () => calls++),
    list: (filter) => Effect.tap(list(filter), (found) => (calls++, (rows += found.length)))
  })
  const node = yield* cluster.start({ ...options, through, provide: Layer.effect(Host, host) })
  yield* Effect.addFinalizer(() => Effect.sync(() => (isOver = true)))
  const quiet = Effect.gen(function* () {
    for (let before = -1; before !== calls;) {
      before = calls
      yield* cluster.activity.quietFor(1)
    }
  })
  const poll = Effect.suspend(() => {
    for (const timer of Array.from(timers)) if (timers.delete(timer)) timer.callback()
    return quiet
  })
  /** Of `rounds` polls, each after `before`. */
  const cost = Effect.fnUntraced(function* (rounds: number, before: Effect.Effect<unknown, unknown> = Effect.void) {
    yield* Effect.zipRight(quiet, poll)
    calls = rows = 0
    for (let round = 0; round < rounds; round++) yield* Effect.zipRight(before, poll)
    return { calls, rows }
  })
  return { ...node, poll, cost }
})

const assertFlat = (what: string, few: number, many: number): void =>
  assert.ok(many <= 3 * few, `Ten times as many took ${many} ${what} in place of ${few}`)

export const waitersShareReads = rule(
  "callers of result share their reads of a run, idle or busy",
  function* (cluster) {
    const Waiting = workflow("waiting", () => Step.signal("wait", Go, { key: "end" }))
    const owner = yield* cluster.start({ workflows: [Waiting] })
    const client = yield* metered(cluster, {})
    yield* owner.engine.submit(Waiting, null, { runId: "r" })
    const wait = (count: number) => Effect.forEach(range(count), () => Effect.fork(client.query.result("r")))
    const measure = Effect.all([client.cost(4), client.cost(4, owner.control.signal("r", Go, 0, { key: "other" }))])
    const first = yield* wait(5)
    const few = yield* measure
    const rest = yield* wait(45)
    const many = yield* measure
    assertFlat("reads while idle", few[0].calls, many[0].calls)
    assertFlat("reads while busy", few[1].calls, many[1].calls)
    yield* Fiber.interruptAll(first)
    yield* owner.control.signal("r", Go, 7, { key: "end" })
    yield* owner.engine.resume("r")
    yield* client.poll
    assert.deepEqual(yield* Fiber.joinAll(rest), Array(45).fill(7))
    assert.equal((yield* client.cost(2)).calls, 0, "It goes on reading with nobody waiting")
  }
)

export const idleRunsCostNoMore = rule(
  "idle traffic does not grow with the running runs, and a cancel or a dead owner is still noticed among them",
  function* (cluster) {
    const [idle, last] = [new Gate(), new Gate()]
    const Idle = workflow("idle", () => Step.run("idle", idle.pass))
    const Old = workflow("old", () => Effect.zipRight(Step.signal("wait", Go), Step.run("last", last.pass)))
    const other = yield* cluster.start({ workflows: [Old] })
    yield* other.engine.submit(Old, null, { runId: "old" })
    yield* cluster.skip("1 second")
    const node = yield* metered(cluster, { workflows: [Idle, Old], worker: true })
    const costWith = Effect.fnUntraced(function* (total: number) {
      for (const index of range(total).slice(idle.entries)) {
        yield* Effect.fork(node.engine.submit(Idle, null, { runId: `idle-${index}` }))
      }
      yield* cluster.when("every step to start", () => idle.entries === total)
      yield* cluster.settled
      return yield* node.cost(8)
    })
    const [few, many] = [yield* costWith(20), yield* costWith(200)]
    assertFlat("calls", few.calls, many.calls)
    assertFlat("listed rows", few.rows, many.rows)

    yield* other.engine.cancel("idle-100")
    yield* cluster.until("the cancel to be noticed", node.poll, () => idle.interruptions === 1)
    yield* other.control.signal("old", Go, 1)
    yield* Effect.fork(other.engine.resume("old"))
    yield* Effect.zipRight(last.entered, other.kill)
    yield* cluster.until("the oldest run to be taken over", node.poll, () => last.entries === 2)
  }
)

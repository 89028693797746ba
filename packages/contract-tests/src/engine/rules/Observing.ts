/** Subscriptions and queries, which any process reads from the store. */
import { Step, type TreeEvent } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Stream from "effect/Stream"
import assert from "node:assert/strict"
import { type Cluster, type Node, rule } from "../Cluster.ts"
import { Calls, event, Go, outputOf, range, workflow } from "../Fixtures.ts"

const Leaf = workflow("leaf", () => Step.signal("wait", Go))
const Branch = workflow("branch", () => Step.child("leaf", Leaf, null))
const Tree = workflow("tree", () =>
  Effect.forEach(["a", "b", "c"], (name) => Step.child(name, Branch, null), { concurrency: 3 })
)
const workflows = [Tree, Branch, Leaf]

const finishLeaves = ({ query, control, engine }: Node, order: ReadonlyArray<number>) =>
  Effect.gen(function* () {
    const branches = yield* query.children("r")
    for (const index of order) {
      const [leaf] = yield* query.children(branches[index]!.runId)
      yield* Effect.zipRight(control.signal(leaf!.runId, Go, index), engine.resume(leaf!.runId))
    }
  })

const hasEnded = (seen: ReadonlyArray<TreeEvent>): boolean =>
  seen.some(({ runId, event }) => runId === "r" && event._tag === "RunCompleted")

/** Subscribes, does something, and stops once it has seen enough. */
const listen = (
  cluster: Cluster,
  { engine }: Node,
  options: { after?: string | undefined; meanwhile?: Effect.Effect<unknown, unknown>; enough: typeof hasEnded }
) =>
  Effect.gen(function* () {
    const seen: Array<TreeEvent> = []
    yield* engine.subscribe("r", (item) => seen.push(item), { after: options.after })
    yield* options.meanwhile ?? Effect.void
    yield* cluster.when("the subscriber's events", () => options.enough(seen))
    return seen
  }).pipe(Effect.scoped)

/** Each run's whole log, once and in order, with a child's events between its start and its end in the parent. */
const assertWholeTree = (node: Node, seen: ReadonlyArray<TreeEvent>) =>
  Effect.gen(function* () {
    const { runs } = yield* node.query.list()
    for (const { runId, parentRunId } of runs) {
      const own = seen.filter((item) => item.runId === runId)
      assert.deepEqual(
        own.map(({ event }) => event),
        yield* node.history(runId)
      )
      if (parentRunId === undefined) continue
      const mention = (tag: string) =>
        seen.findIndex(({ event }) => event._tag === tag && "childRunId" in event && event.childRunId === runId)
      assert.ok(mention("ChildStarted") < seen.indexOf(own[0]!), "A child's event came before its start")
      assert.ok(seen.indexOf(own.at(-1)!) < mention("ChildEnded"), "A child's event came after its end")
    }
  })

export const seesDescendants = rule(
  "a subscriber gets the events of the run and all its descendants, past and live",
  function* (cluster) {
    const node = yield* cluster.start({ workflows })
    yield* node.engine.submit(Tree, null, { runId: "r" })
    yield* assertWholeTree(
      node,
      yield* listen(cluster, node, { meanwhile: finishLeaves(node, [2, 0, 1]), enough: hasEnded })
    )
  }
)

export const seesOtherProcesses = rule("a subscriber gets the events that another process writes", function* (cluster) {
  const [writer, reader] = [yield* cluster.start({ workflows }), yield* cluster.start()]
  yield* writer.engine.submit(Tree, null, { runId: "r", detach: true })
  const meanwhile = Effect.zipRight(writer.engine.resume("r"), finishLeaves(writer, [1, 2, 0]))
  yield* assertWholeTree(reader, yield* listen(cluster, reader, { meanwhile, enough: hasEnded }))
})

export const cursorContinues = rule("every cursor continues with no gap and no repeat", function* (cluster) {
  const [writer, reader] = [yield* cluster.start({ workflows }), yield* cluster.start()]
  yield* writer.engine.submit(Tree, null, { runId: "r" })
  // One leaf's end is stamped before another's, and committed only after a cursor has passed that one.
  const slow = yield* cluster.start({ workflows })
  const stalled = slow.link.stallAt("before", event("RunCompleted"))
  const overtaken = yield* Effect.fork(finishLeaves(slow, [1]))
  yield* Effect.zipRight(stalled, cluster.skip("1 second"))
  const early = yield* listen(cluster, reader, {
    meanwhile: finishLeaves(writer, [2]),
    enough: (seen) => seen.some(({ runId, event }) => runId === "r" && event._tag === "ChildEnded")
  })
  slow.link.release()
  yield* Fiber.join(overtaken)
  const late = yield* listen(cluster, reader, {
    after: early.at(-1)?.cursor,
    meanwhile: finishLeaves(writer, [0]),
    enough: hasEnded
  })
  const seen = [...early, ...late]
  yield* assertWholeTree(reader, seen)
  for (const index of range(seen.length).filter((index) => index % 7 === 0)) {
    const rest = yield* Stream.runCollect(reader.query.events("r", { after: seen[index]?.cursor, follow: false }))
    yield* assertWholeTree(reader, [...seen.slice(0, index + 1), ...rest])
  }
})

export const listenersAreHarmless = rule(
  "a listener that throws or hangs affects neither the run nor other listeners",
  function* (cluster) {
    const node = yield* cluster.start({ workflows })
    yield* node.engine.submit(Leaf, null, { runId: "r" })
    const listeners = [
      () => assert.fail("A listener throws"),
      () => Promise.reject(new Error("A listener rejects")),
      () => new Promise(() => {}),
      () => Effect.never
    ]
    for (const listener of listeners) yield* node.engine.subscribe("r", listener)
    const meanwhile = Effect.zipRight(node.control.signal("r", Go, 1), Effect.map(node.engine.resume("r"), outputOf))
    yield* assertWholeTree(node, yield* listen(cluster, node, { meanwhile, enough: hasEnded }))
  }
)

export const scopeEndsSubscription = rule("a subscription ends with its scope", function* (cluster) {
  const node = yield* cluster.start({ workflows })
  yield* node.engine.submit(Leaf, null, { runId: "r" })
  const seen = yield* listen(cluster, node, { enough: (items) => items.at(-1)?.event._tag === "RunPaused" })
  const { length } = seen
  yield* Effect.all([node.engine.cancel("r"), cluster.settled])
  assert.equal(seen.length, length)
})

export const historyIsComplete = rule(
  "history has every event in place, and gives the run as it was at any of them",
  function* (cluster) {
    const calls = new Calls()
    const Two = workflow("two", () => Effect.all([Step.run("outer", calls.step("inner")), Step.signal("wait", Go)]))
    const { engine, control, query, history } = yield* cluster.start({ workflows: [Two] })
    yield* Effect.all([engine.submit(Two, null, { runId: "r" }), control.signal("r", Go, 1), engine.resume("r")])
    const events = yield* history("r")
    assert.deepEqual(
      events.map(({ position }) => position - 1),
      range(events.length)
    )
    assert.deepEqual([events[0]?.turn, events.at(-1)?.turn], [0, 2])
    assert.deepEqual([...(yield* Stream.runCollect(query.history("r", { after: 3 })))], events.slice(3))
    const inner = events.find((event) => event._tag === "StepCompleted")
    assert.deepEqual(
      [inner?.stepId, inner?.nodeId, inner?.nodeName, inner?.attempt],
      ["outer/inner", "inner", "inner", 1]
    )
    const then = yield* query.get("r", { at: events.find(({ _tag }) => _tag === "RunPaused")?.position })
    assert.deepEqual([then.status, then.pending[0]?.stepId, then.output], ["paused", "wait", undefined])
  }
)

export const listFiltersAndPages = rule("list filters, and pages through runs newest first", function* (cluster) {
  const { engine, query } = yield* cluster.start({ workflows })
  const ids = range(5).map((index) => `r${index}`)
  for (const runId of ids) yield* Effect.zipRight(cluster.skip(1), engine.submit(Branch, null, { runId }))
  yield* engine.cancel("r1")
  const list = (filter: Parameters<typeof query.list>[0]) =>
    Effect.map(query.list(filter), ({ runs }) => runs.map(({ runId }) => runId))
  assert.deepEqual(yield* list({ workflow: "branch", status: "cancelled" }), ["r1"])
  assert.deepEqual(yield* list({ parentRunId: "r3" }), (yield* query.get("r3")).children)
  assert.equal((yield* list({ rootRunId: "r3" })).length, 2)
  const paged: Array<string> = []
  let after: string | undefined
  for (const _ of range(3)) {
    const page = yield* query.list({ parentRunId: null, limit: 2, after })
    paged.push(...page.runs.map(({ runId }) => runId))
    after = page.next
  }
  assert.deepEqual([paged, after], [ids.toReversed(), undefined])
})

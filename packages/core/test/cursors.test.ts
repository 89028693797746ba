import { EventStore, InProcessWorkflowEngine, RunQuery, Signal, Step, Workflow } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Random from "effect/Random"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { describe, expect, it } from "vitest"
import { encodeRecord } from "../src/kernel/log/Record.ts"
import { engineLayer, eventually, ports } from "./support.ts"

const nameOf = ({ runId, event }) => `${runId}@${event.position}`
const eventsAfter = (runId, after?) =>
  Effect.flatMap(RunQuery, (query) => Stream.runCollect(query.events(runId, { after, follow: false }))).pipe(
    Effect.map((events) => [...events])
  )

/** Writes logs as runs would, but in any order that they allow. */
const forest = (store) => {
  const runs = new Map()
  const pin = { workflow: "w", version: "1", runner: "effect" }
  const append = (run, body, patch?) => {
    const records = [encodeRecord({ ...body, position: run.position + 1, at: 0, turn: 0 })]
    const parent = run.parent ? `run/${run.parent.runId}` : null
    const index = { status: "paused", open: true, held: true, route: "", dueAt: null, leaseUntil: null, owner: null }
    const header = { kind: "run", name: "w", parent, root: "run/top", createdAt: 0, ...index }
    const expect = run.position++ === 0 ? { _tag: "New", header } : { _tag: "Exact", version: run.position - 1 }
    return store.append({ streamId: `run/${run.runId}`, incarnation: "i", expect, records, patch, now: 0 })
  }
  const create = (runId, parent?) => {
    const run = { runId, parent, position: 0, hasEnded: false, awaits: new Set(), depth: parent ? parent.depth + 1 : 0 }
    runs.set(runId, run)
    return Effect.as(append(run, { _tag: "RunCreated", runId, ...pin, input: null, seed: "", nonce: "i" }), run)
  }
  const started = (child, after) => {
    child.parent.awaits.add(child)
    const step = { stepId: child.runId, kind: "child", nodeId: "", nodeName: "", attempt: 1 }
    return append(child.parent, { _tag: "ChildStarted", ...step, childRunId: child.runId, child: pin, after })
  }
  const recordEnd = (child, status) => {
    child.parent.awaits.delete(child)
    return append(child.parent, { _tag: "ChildEnded", childRunId: child.runId, status, childPosition: child.position })
  }
  const end = (run, status = "completed") => {
    run.hasEnded = true
    return append(run, { _tag: "RunCompleted", output: null }, { status })
  }
  return {
    runs,
    create,
    end,
    recordEnd,
    start: (parent) => Effect.tap(create(`r${runs.size}`, parent), (child) => started(child, 0)),
    move: (run) => append(run, { _tag: "RunPaused" }),
    failAndResume: (child) =>
      Effect.gen(function* () {
        yield* end(child, "failed")
        yield* recordEnd(child, "failed")
        yield* started(child, child.position)
        child.hasEnded = false
        yield* append(child, { _tag: "RunReopened", cause: "resume", retry: [], forget: [] }, { status: "paused" })
      }),
    continue: (run) => {
      run.awaits.clear()
      const carried = { unread: [], signalIds: [], keyIds: [], labels: {}, published: [] }
      return append(run, { _tag: "RunContinued", ...pin, input: null, generation: 2, epoch: 1, ...carried })
    },
    all: () =>
      [...runs.values()].flatMap(({ runId, position }) =>
        Array.from({ length: position }, (_, i) => `${runId}@${i + 1}`)
      )
  }
}

const onForest = (test) =>
  Effect.flatMap(EventStore, (store) => test(forest(store))).pipe(Effect.provide(engineLayer()), Effect.runPromise)

describe("a cursor", () => {
  it.each([1, 2, 3, 4, 5, 6])("continues with no gap and no repeat from any event of random tree %i", (seed) =>
    onForest((tree) =>
      Effect.gen(function* () {
        const pick = (among) => Effect.map(Random.nextIntBetween(0, among.length), (index) => among[index])
        const top = yield* tree.create("top")
        const given: Array<string> = []
        let cursor
        for (let round = 0; round < 40; round++) {
          for (let moves = 0; moves < 8; moves++) {
            const open = [...tree.runs.values()].filter((run) => !run.hasEnded)
            const run = yield* pick(open)
            const isAwaited = run.parent?.awaits.has(run) && !run.parent.hasEnded
            const dice = yield* Random.next
            if (dice < 0.25) yield* tree.start(top)
            else if (dice < 0.4 && run.depth < 3) yield* tree.start(run)
            else if (dice < 0.44) yield* tree.continue(dice < 0.41 ? top : run)
            else if (dice < 0.5 && isAwaited) yield* tree.failAndResume(run)
            else if (dice < 0.75 && run !== top) {
              yield* tree.end(run)
              if (isAwaited && dice < 0.7) yield* tree.recordEnd(run, "completed")
            } else yield* tree.move(run)
          }
          const events = yield* eventsAfter("top", cursor)
          const kept = events.slice(0, 1 + (yield* Random.nextIntBetween(events.length / 2, events.length)))
          given.push(...kept.map(nameOf))
          cursor = kept.at(-1).cursor
        }
        given.push(...(yield* eventsAfter("top", cursor)).map(nameOf))
        expect(given.sort()).toEqual(tree.all().sort())
      }).pipe(Effect.withRandom(Random.make(seed)))
    )
  )

  it("follows the children that a generation left to their ends, and then lets them go", () =>
    onForest((tree) =>
      Effect.gen(function* () {
        const top = yield* tree.create("top")
        const stuck = yield* tree.start(top)
        const sizes: Array<number> = []
        let cursor
        for (let generation = 0; generation < 40; generation++) {
          const child = yield* tree.start(top)
          const grandchild = yield* tree.start(child)
          yield* tree.continue(top)
          cursor = (yield* eventsAfter("top", cursor)).at(-1).cursor
          yield* tree.end(child)
          cursor = (yield* eventsAfter("top", cursor)).at(-1).cursor
          yield* tree.end(grandchild)
          const last = yield* eventsAfter("top", cursor)
          expect(last.map(nameOf)).toEqual([`${grandchild.runId}@2`])
          sizes.push((cursor = last[0].cursor).length)
        }
        expect(sizes.at(-1)).toBeLessThan(sizes[3] + 12)
        yield* tree.end(stuck)
        cursor = (yield* eventsAfter("top", cursor)).at(-1).cursor
        yield* tree.move(top)
        const [next] = yield* eventsAfter("top", cursor)
        expect(next.cursor.length).toBeLessThan(sizes[0] / 2)
      })
    ))

  it("of the first release still continues, also below a child that has ended", () =>
    onForest((tree) =>
      Effect.gen(function* () {
        const top = yield* tree.create("top")
        const [open, ended] = [yield* tree.start(top), yield* tree.start(top)]
        const below = yield* tree.start(ended)
        yield* tree.end(ended, "failed")
        yield* tree.recordEnd(ended, "failed")
        const places = [
          ["top", [4, null, 0]],
          [open.runId, [1, "top", 1]],
          [below.runId, [1, ended.runId, 2]]
        ]
        for (const run of [top, open, below]) yield* tree.move(run)
        const events = yield* eventsAfter("top", Buffer.from(JSON.stringify(places)).toString("base64url"))
        expect(events.map(nameOf)).toEqual(["top@5", "r1@2", "r3@2"])
        expect((yield* eventsAfter("top", events[0].cursor)).map(nameOf)).toEqual(["r1@2", "r3@2"])
      })
    ))

  it("that is another run's, or nested without end, is refused", () =>
    onForest((tree) =>
      Effect.gen(function* () {
        yield* Effect.all([tree.create("top"), tree.create("other")])
        const [{ cursor }] = yield* eventsAfter("other")
        const deep = Buffer.from(`["top",${"[1,0,0,[[1,".repeat(9000)}1${"]]]".repeat(9000)}]`).toString("base64url")
        for (const after of [cursor, deep])
          expect(yield* Effect.flip(eventsAfter("top", after))).toMatchObject({ _tag: "InvalidInput" })
      })
    ))
})

const Go = Signal.make("go", Schema.Void)
const Child = Workflow.make({ name: "child", version: "1", run: () => Step.signal("wait", Go) })
const Parent = Workflow.make({
  name: "parent",
  version: "1",
  input: Schema.Struct({ children: Schema.Number, window: Schema.Number }),
  run: ({ children, window }) =>
    Effect.forEach(
      Array.from({ length: children }, (_, index) => index),
      (index) => Step.child(`child-${index}`, Child, undefined),
      { concurrency: window, discard: true }
    )
})

/** What one subscriber pays while it follows the parent from its start to its end. */
const costOf = (children: number, window: number, atOnce: boolean) =>
  Effect.gen(function* () {
    const { control, engine, query } = yield* ports
    const store = yield* EventStore
    const cost = { reads: 0, records: 0, bytes: 0 }
    const read = (streamId, options) =>
      Effect.tap(store.read(streamId, options), (page) => {
        cost.reads++
        cost.records += page._tag === "Some" ? page.value.records.length : 0
      })
    const subscriber = InProcessWorkflowEngine.layer({ pollInterval: "1 hour" }).pipe(
      Layer.provide(Layer.succeed(EventStore, { ...store, read }))
    )
    yield* engine.submit(Parent, { children, window }, { runId: "top" })
    const paused: Array<string> = []
    let hasEnded = false
    yield* Effect.flatMap(RunQuery, (own) =>
      Stream.runForEach(own.events("top"), ({ runId, event, cursor }) =>
        Effect.sync(() => {
          cost.bytes += cursor.length
          if (runId !== "top" && event._tag === "RunPaused") paused.push(runId)
          hasEnded ||= runId === "top" && event._tag === "RunCompleted"
        })
      )
    ).pipe(Effect.provide(subscriber), Effect.forkScoped)
    const batch = atOnce ? children : 1
    for (let done = 0; done < children; done += batch) {
      yield* eventually(Effect.sync(() => paused.length >= done + batch))
      const next = paused.slice(done, done + batch)
      for (const runId of next) yield* control.signal(runId, Go, undefined)
      for (const runId of atOnce ? ["top"] : next) yield* engine.resume(runId)
    }
    yield* eventually(Effect.sync(() => hasEnded))
    expect((yield* query.get("top")).children).toHaveLength(children)
    return cost
  }).pipe(Effect.scoped, Effect.provide(engineLayer({ workflows: [Parent, Child] })))

it.each([
  ["one by one", 1000, false],
  ["all at once", 1000, true],
  ["in a window", 4, false]
])("a subscriber's cost is linear in the paused children, which end %s", async (_, window, atOnce) => {
  const [few, many] = await Effect.runPromise(Effect.forEach([12, 120], (count) => costOf(count, window, atOnce)))
  for (const kind of ["reads", "records", "bytes"]) expect(many[kind] / few[kind], kind).toBeLessThan(12)
})

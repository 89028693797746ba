/** Purges run trees from a store whose small disk is full, and prints what it saw. */
import { FsStore } from "@runfold/adapter-fs"
import { SqliteStore } from "@runfold/adapter-sqlite"
import { EventStore, InProcessWorkflowEngine, RunControl, Step, Workflow, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { appendFileSync, statfsSync } from "node:fs"

const [kind, disk] = process.argv.slice(2)

const Child = Workflow.make({
  name: "child",
  version: "1",
  input: Schema.Number,
  output: Schema.Void,
  run: (size) => Effect.asVoid(Step.run("load", Effect.succeed("x".repeat(size))))
})
const Parent = Workflow.make({
  name: "parent",
  version: "1",
  input: Schema.Number,
  output: Schema.Void,
  run: (size) => Step.child("child", Child, size)
})

const store =
  kind === "sqlite" ? SqliteStore.layer({ filename: `${disk}/runs.db` }) : FsStore.layer({ directory: `${disk}/runs` })
const layer = Layer.provideMerge(InProcessWorkflowEngine.layer({ workflows: [Parent, Child] }), store)
const session = (effect) => Effect.runPromise(Effect.provide(effect, layer))

const freeBytes = () => statfsSync(disk).bavail * statfsSync(disk).bsize
const fillDisk = () => Either.try(() => appendFileSync(`${disk}/filler`, Buffer.alloc(freeBytes() + 4096)))

/** Of many lengths, so that some run's file ends too near the end of a block for one more record. */
const runIds = Array.from({ length: 24 }, (_, index) => `${index}`.padEnd(2 + index * 7, "r"))

const submit = (runId) => Effect.flatMap(WorkflowEngine, (engine) => engine.submit(Parent, 300_000, { runId }))

/** Yields the error at which it stops. */
const growUntilRefused = Effect.flatMap(EventStore, (events) => {
  const identity = { kind: "other", name: "other", parent: null, root: "other", createdAt: 1 }
  const header = {
    ...identity,
    status: "",
    open: true,
    held: false,
    route: "",
    dueAt: null,
    leaseUntil: null,
    owner: null
  }
  const append = (expect) =>
    events.append({ streamId: "other", incarnation: "1", expect, records: [`"${"x".repeat(50_000)}"`], now: 1 })
  return Effect.flip(Effect.zipRight(append({ _tag: "New", header }), Effect.forever(append({ _tag: "Open" }))))
})

const purgeOnFullDisk = (runId) =>
  Effect.flatMap(RunControl, (control) => {
    fillDisk()
    return Effect.map(control.purge(runId), ({ purged }) => purged)
  })

const first = await session(
  Effect.all({
    submitted: Effect.asVoid(Effect.forEach(runIds, submit)),
    refusal: Effect.map(growUntilRefused, (error) => error._tag),
    purged: Effect.forEach(runIds.slice(0, 12), purgeOnFullDisk)
  })
)
fillDisk()
const second = await session(
  Effect.all({
    purged: Effect.flatMap(RunControl, (control) => control.purge({ endedBefore: Date.now() + 1 })),
    freeBytes: Effect.sync(freeBytes),
    next: submit("next")
  })
)
const purged = [...first.purged.flat(), ...second.purged.purged].length
console.log(JSON.stringify({ refusal: first.refusal, purged, freeBytes: second.freeBytes, next: second.next.success }))

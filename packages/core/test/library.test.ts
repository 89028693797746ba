import { MemoryStore } from "@runfold/adapter-memory"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { randomBytes } from "node:crypto"
import * as Core from "../src/index.ts"
import { Replay, RunControl, RunQuery, Step, Workflow, WorkflowEngine } from "../src/index.ts"

const Many = Workflow.make({
  name: "many",
  version: "1",
  input: Schema.Number,
  run: (count) =>
    Effect.forEach(Array.from({ length: count }).keys(), (n) => Step.run(`s${n}`, Effect.succeed(new Date(n))), {
      discard: true
    })
})
const Secret = Workflow.make({
  name: "secret",
  version: "1",
  input: Schema.Void,
  run: () => Effect.asVoid(Step.run("key", Effect.succeed(Redacted.make("hunter2"))))
})
const Failing = Workflow.make({ name: "failing", version: "1", input: Schema.Void, run: () => Effect.die("no") })
const Parent = Workflow.make({
  name: "parent",
  version: "1",
  input: Schema.Void,
  run: () => Effect.orDie(Step.child("child", Failing, undefined))
})

const withEngine = Effect.provide(
  Core.InProcessWorkflowEngine.layer({
    workflows: [Many, Secret, Failing, Parent],
    secretKeys: [randomBytes(32).toString("base64")]
  }).pipe(Layer.provide(MemoryStore.layer()))
)

const exported = (workflow, input, runId) =>
  Effect.gen(function* () {
    yield* (yield* WorkflowEngine).submit(workflow, input, { runId })
    const entries = yield* Stream.runCollect(Core.readExport((yield* Replay).export(runId)))
    return [...entries].flatMap((entry) => (entry._tag === "Event" ? [entry.event] : []))
  })

it.live("gives the engine's view at every event of an export, and later events leave it alone", () =>
  Effect.gen(function* () {
    const events = yield* exported(Many, 3, "r")
    const run = Core.startFold(events[0])
    const views = events.map((event) => (run.add(event), Core.runViewOf(run.state)))
    const query = yield* RunQuery
    expect(views).toEqual(yield* Effect.forEach(events, ({ position }) => query.get("r", { at: position })))
    expect(Core.stepViewOf(run.state, "s1")).toEqual(views.at(-1).steps[1])
  }).pipe(withEngine)
)

it.live("touches as many steps for each event in a long run as in a short one", () =>
  Effect.gen(function* () {
    const touchesPerStep = (count) =>
      Effect.map(exported(Many, count, `r${count}`), ([created, ...events]) => {
        const run = Core.startFold(created)
        const { steps } = run.state
        let touches = 0
        const counting = (_, name) => {
          touches += name === "get" || name === "set" ? 1 : steps.size
          return steps[name].bind(steps)
        }
        Object.assign(run.state, { steps: new Proxy(steps, { get: counting }) })
        for (const event of events) {
          run.add(event)
          Core.describeEvent(event)
          if ("stepId" in event) Core.stepViewOf(run.state, event.stepId)
        }
        return touches / count
      })
    expect(yield* touchesPerStep(500)).toBe(yield* touchesPerStep(50))
  }).pipe(withEngine)
)

it.live("opens no secret", () =>
  Effect.gen(function* () {
    const { output } = Core.stepViewOf(Core.fold(yield* exported(Secret, undefined, "s")), "key")
    expect(Redacted.isRedacted(output)).toBe(true)
    expect(() => Redacted.value(output)).toThrow()
  }).pipe(withEngine)
)

it.live("previews an evict without writing, and forgets just those steps", () =>
  Effect.gen(function* () {
    const { length } = yield* exported(Many, 4, "r")
    const [control, query] = yield* Effect.all([RunControl, RunQuery])
    const { stepIds } = yield* control.previewEvict("r", "s2")
    expect([stepIds, (yield* query.get("r")).position]).toEqual([["s2", "s3"], length])
    expect((yield* Effect.flip(control.previewEvict("r", "s9")))._tag).toBe("StepNotFound")
    yield* control.evict("r", "s2")
    expect(yield* Effect.flatten(Stream.runHead(query.history("r", { after: length })))).toMatchObject({
      forget: stepIds
    })
  }).pipe(withEngine)
)

it.live("sends whoever resumes a failed child to its parent, and not to an evict", () =>
  Effect.gen(function* () {
    const engine = yield* WorkflowEngine
    yield* engine.submit(Parent, undefined, { runId: "p" })
    const { message } = yield* Effect.flip(engine.resume((yield* (yield* RunQuery).get("p")).children[0]))
    expect(message).toMatch(/its parent "p". Resume that run, which keeps the results that it has$/)
  }).pipe(withEngine)
)

/** What an operator's collector gets, through OpenTelemetry's own SDK and exporters. */
import * as NodeSdk from "@effect/opentelemetry/NodeSdk"
import { it } from "@effect/vitest"
import {
  AggregationTemporality,
  InMemoryMetricExporter,
  PeriodicExportingMetricReader
} from "@opentelemetry/sdk-metrics"
import {
  AlwaysOffSampler,
  InMemorySpanExporter,
  ParentBasedSampler,
  SimpleSpanProcessor
} from "@opentelemetry/sdk-trace-base"
import { MemoryStore } from "@runfold/adapter-memory"
import {
  EventStore,
  InProcessWorkflowEngine,
  RunControl,
  RunQuery,
  Signal,
  Step,
  Worker,
  Workflow,
  WorkflowEngine
} from "@runfold/core"
import { Context, Effect, Layer, Logger, LogLevel, ManagedRuntime, Schema, Stream, TestClock } from "effect"
import { expect, onTestFinished, vi } from "vitest"

const Go = Signal.make("go")
const make = (name, run, more = {}) => Workflow.make({ name, version: "1", run, ...more })
const until = (check) => vi.waitFor(check, { timeout: 100_000, interval: 10 })

const Ship = make("ship", () => Effect.zipRight(Step.sleep("wait", 1), Step.run("post", Effect.void)))
const Order = make("order", () =>
  Effect.all([
    Step.run("charge", Effect.void),
    Step.signal("review", Go),
    Step.child("shipping", Ship, null),
    Step.run("thank", Effect.void)
  ])
)

const newStore = () => Layer.succeed(EventStore, Effect.runSync(MemoryStore.make))

/** One process, with an SDK of its own. */
const start = async (store, { sdk, worker = false, workflows = [Order, Ship], outer = Layer.empty } = {}) => {
  const engine = Layer.provide(InProcessWorkflowEngine.layer({ workflows, pollInterval: 5 }), store)
  const telemetry = sdk ? NodeSdk.layer(() => ({ resource: { serviceName: "test" }, ...sdk })) : Layer.empty
  const layer = worker ? Layer.provideMerge(Worker.layer({ pollInterval: 5 }), engine) : engine
  const runtime = ManagedRuntime.make(layer.pipe(Layer.provide(outer), Layer.provideMerge(telemetry)))
  onTestFinished(() => runtime.dispose())
  const ports = await runtime.runPromise(Effect.all({ engine: WorkflowEngine, control: RunControl, query: RunQuery }))
  return { ...ports, run: runtime.runPromise }
}

const tracing = () => {
  const exporter = new InMemorySpanExporter()
  const named = (name) => exporter.getFinishedSpans().filter((span) => span.name === name)
  return { exporter, named, sdk: () => ({ spanProcessor: new SimpleSpanProcessor(exporter) }) }
}
const traceOf = (span) => span.spanContext().traceId
const linksOf = (span) => span.links.map(({ context }) => context.spanId)

const orderThrough = async (web, inRequest = (effect, _name) => effect) => {
  await web.run(inRequest(web.engine.submit(Order, null, { runId: "r", detach: true }), "POST /orders"))
  await until(async () => expect((await web.run(web.query.get("r"))).status).toBe("paused"))
  await web.run(inRequest(web.control.signal("r", Go, null), "POST /review"))
  await web.run(web.query.result("r"))
}

it("puts the turns of other workers, and of children, in the trace that started the run, and links its signal", async () => {
  const [store, { exporter, named, sdk }] = [newStore(), tracing()]
  const web = await start(store, { sdk: sdk(), workflows: [] })
  // A span around a whole program must not collect every turn of its worker.
  for (const _ of [1, 2]) await start(store, { sdk: sdk(), worker: true, outer: Layer.span("main") })
  await orderThrough(web, Effect.withSpan)
  await until(() => expect(named("runfold.turn order").at(-1).attributes.status).toBe("completed"))

  const [[request], [review], [signal]] = ["POST /orders", "POST /review", "runfold.signal go"].map(named)
  const ofRun = exporter.getFinishedSpans().filter(({ name }) => /^runfold.(turn|step)/.test(name))
  expect(new Set(ofRun.map(({ name }) => name))).toEqual(
    new Set([
      "runfold.turn order",
      "runfold.turn ship",
      "runfold.step charge",
      "runfold.step post",
      "runfold.step thank"
    ])
  )
  expect(new Set(ofRun.map(traceOf))).toEqual(new Set([traceOf(request)]))
  expect([traceOf(signal), linksOf(signal)]).toEqual([traceOf(review), [request.spanContext().spanId]])
  const [first, second, ...later] = named("runfold.turn order").map(linksOf)
  expect([first, second, later.flat()]).toEqual([[], [signal.spanContext().spanId], []])
  expect(named("runfold.step charge")[0].attributes).toEqual({
    runId: "r",
    workflow: "order",
    stepId: "charge",
    attempt: 1
  })
})

it("gives a run that starts outside any span a trace of its own, to which a caller's turn links", async () => {
  const [store, { named, sdk }] = [newStore(), tracing()]
  const { engine, run } = await start(store, { sdk: sdk() })
  await run(engine.submit(Order, null, { runId: "r" }))
  await run(engine.resume("r"))
  await run(Effect.withSpan(engine.resume("r"), "operator"))
  const [[root], [operator], turns] = ["runfold.submit order", "operator", "runfold.turn order"].map(named)
  expect(turns.map(traceOf)).toEqual([root, root, operator].map(traceOf))
  expect(turns.map(linksOf)).toEqual([[], [], [root.spanContext().spanId]])
})

it("keeps the decision not to sample a run", async () => {
  const [store, { exporter, sdk }] = [newStore(), tracing()]
  const sampler = new ParentBasedSampler({ root: new AlwaysOffSampler() })
  await start(store, { sdk: sdk(), worker: true })
  await orderThrough(await start(store, { sdk: { ...sdk(), tracerConfig: { sampler } } }), Effect.withSpan)
  expect(
    exporter
      .getFinishedSpans()
      .map(({ name }) => name)
      .filter((name) => /turn|step|submit/.test(name))
  ).toEqual([])
})

it("stores no trace ids when nobody traces", async () => {
  const web = await start(newStore(), { worker: true })
  await orderThrough(web, Effect.withSpan)
  const events = [...(await web.run(Stream.runCollect(web.query.events("r", { follow: false }))))]
  expect(events.length).toBeGreaterThan(10)
  expect(events.filter(({ event }) => event.trace !== undefined)).toEqual([])
})

it.scoped("exports counts by workflow and outcome, the backlog with its age, and blocked runs", () =>
  Effect.gen(function* () {
    const exporter = new InMemoryMetricExporter(AggregationTemporality.CUMULATIVE)
    const metricReader = new PeriodicExportingMetricReader({ exporter })
    yield* Layer.build(NodeSdk.layer(() => ({ resource: { serviceName: "test" }, metricReader })))
    const exported = async () => {
      await metricReader.forceFlush()
      const { metrics } = exporter.getMetrics().at(-1).scopeMetrics[0]
      const points = metrics.flatMap(({ descriptor, dataPoints }) =>
        dataPoints.map((point) => ({ ...point, name: descriptor.name }))
      )
      const own = points.filter(({ name }) => name.startsWith("runfold_"))
      expect(new Set(own.flatMap(({ attributes }) => Object.keys(attributes)))).toEqual(
        new Set(["workflow", "outcome"])
      )
      return Object.fromEntries(
        own.map(({ name, attributes, value }) => [[name, ...Object.values(attributes)].join(" "), value])
      )
    }
    const shows = (expected) =>
      Effect.promise(() => until(async () => expect(await exported()).toMatchObject(expected)))
    const store = newStore()
    const build = (layer) => Layer.build(Layer.provide(layer, store))
    const engineOf = (...workflows) => InProcessWorkflowEngine.layer({ workflows, pollInterval: 1 })

    const flaky = ({ attempt }) => (attempt === 1 ? Effect.fail("no") : Effect.void)
    const Flaky = make("flaky", () =>
      Step.run("try", flaky, { error: Schema.String, retry: { attempts: 2, delay: 0 } })
    )
    const deployed = (first) =>
      make("changed", () => Effect.zipRight(Step.run(first, Effect.void), Step.signal("go", Go)))
    const Queued = make("queued", () => Effect.void)
    const web = yield* build(engineOf())
    const [engine, control] = [Context.get(web, WorkflowEngine), Context.get(web, RunControl)]
    yield* engine.submit(Flaky, null)
    yield* engine.submit(deployed("old"), null, { runId: "changed" })
    yield* control.signal("changed", Go, null)
    // More than are counted, and the oldest is among those that are not.
    yield* engine.submit(Queued, null, { detach: true, runId: "oldest" })
    yield* TestClock.adjust("1 hour")
    for (let n = 0; n < 5010; n++) yield* engine.submit(Queued, null, { detach: true })
    yield* TestClock.adjust("1 minute")

    yield* build(Layer.provide(Worker.layer({ pollInterval: 1 }), engineOf(deployed("new"))))
    yield* shows({
      "runfold_run_endings flaky completed": 1,
      "runfold_step_attempts flaky error": 1,
      "runfold_step_attempts flaky completed": 1,
      "runfold_step_duration_ms flaky completed": { count: 1 },
      "runfold_backlog queued": 5000,
      "runfold_oldest_due_age_ms queued": 61 * 60_000,
      "runfold_backlog changed": 0,
      "runfold_blocked_runs changed": 1
    })
    yield* control.terminate("oldest")
    yield* control.terminate("changed")
    yield* shows({
      "runfold_oldest_due_age_ms queued": 60_000,
      "runfold_blocked_runs changed": 0,
      "runfold_run_endings queued terminated": 1
    })
  }).pipe(Logger.withMinimumLogLevel(LogLevel.None))
)

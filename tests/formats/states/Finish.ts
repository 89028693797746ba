/** Takes the runs of `fixtures/1-states` to their ends: once with the release, and in each test. */
import { RunControl, RunQuery, Worker, WorkflowEngine } from "@runfold/core"
import { Gates } from "@runfold/graph"
import { Effect, Layer } from "effect"
import { SCHEDULE } from "./Released.ts"

/** Two days after the fixture's runs began. */
export const LATER = "2020-01-03T12:00:00Z"

const resume = (runId) => Effect.flatMap(WorkflowEngine, (engine) => engine.resume(runId))
const send = (name) => (runId) =>
  Effect.zipRight(
    Effect.flatMap(RunControl, (control) => control.signal(runId, name, name)),
    resume(runId)
  )
export const approve = (text) => (runId) =>
  Effect.zipRight(
    Effect.flatMap(Gates.find(runId), (gate) => Gates.answer(gate, { decision: "approve", text })),
    resume(runId)
  )

/** What happens to each run, by its id. */
const ACTIONS = {
  race: [send("go"), send("stop")],
  retry: [resume],
  floating: [send("go")],
  dice: [send("go")],
  nested: [send("go")],
  random: [send("go")],
  secret: [send("go")],
  failed: [resume],
  fork: [resume, send("go")],
  loop: [approve("shorter")],
  gate: [approve()]
}

export const RUN_IDS = Object.keys(ACTIONS)

/** The run's status and output at first and after each action, as JSON. */
export const finish = (runId) =>
  Effect.gen(function* () {
    const look = Effect.map((yield* RunQuery).get(runId), ({ status, output }) => ({ status, output }))
    const seen = yield* Effect.all([look, ...ACTIONS[runId].map((act) => Effect.zipRight(act(runId), look))])
    return JSON.parse(JSON.stringify(seen))
  })

/** Runs a worker until `done` holds. */
export const workUntil = (done) =>
  Layer.build(Worker.layer({ pollInterval: 5, schedules: [SCHEDULE] })).pipe(
    Effect.zipRight(Effect.repeat(Effect.delay(done, 5), { until: (isDone) => isDone })),
    Effect.scoped
  )

/** The ids of the schedule's runs, once that of the tick at `time` has completed. */
export const ticksUpTo = (time) =>
  Effect.gen(function* () {
    const runs = yield* RunQuery
    const ids = (filter) =>
      Effect.map(runs.list({ workflow: "tick", ...filter }), (page) => page.runs.map(({ runId }) => runId).sort())
    yield* workUntil(Effect.map(ids({ status: "completed" }), (all) => all.includes(`daily@${time}`)))
    return yield* ids({})
  })

export const finishSchedule = ticksUpTo("2020-01-03T01:00:00.000Z")

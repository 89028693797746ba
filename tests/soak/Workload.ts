/** The workflows of the soak, what a client does with a run of each, and how that run must end. */
import {
  Quota,
  RunControl,
  RunQuery,
  RunStopped,
  Signal,
  Step,
  StepId,
  type StepInfo,
  Workflow,
  WorkflowEngine
} from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import type { Note } from "./Ledger.ts"
import { LIMITED, LIMITS } from "./QuotaAudit.ts"

const Go = Signal.make("go", Schema.Number)
const Runs = Quota.make("runs", { concurrency: LIMITS.runs })
const Calls = Quota.make("calls", { concurrency: LIMITS.steps, rate: { max: LIMITS.starts, per: LIMITS.windowMs } })

/** The store may be down for a while, and a client then tries again. */
export const patiently = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.retry(effect, {
    while: (error) => (error as { _tag?: string })._tag === "StoreUnavailable",
    schedule: Schedule.spaced("200 millis")
  })

/** `onBody` is called inside each step. If it answers `true` the step lingers, for a fault to land in it. */
export const makeWorkflows = (note: Note, onBody = () => false) => {
  const effect = ({ runId, stepId, idempotencyKey }: StepInfo, atMostOnce = false) =>
    Effect.suspend(() => {
      note({ _tag: "Ran", runId, stepId, key: idempotencyKey, atMostOnce, at: Date.now() })
      return Effect.sleep(onBody() ? "500 millis" : "5 millis")
    })
  const body = (value: number, atMostOnce?: boolean) => (info: StepInfo) => Effect.as(effect(info, atMostOnce), value)
  const step = (name: string, value: number) => Step.run(name, body(value))
  const workflow = (name: string, run: (n: number) => Effect.Effect<number, any>) =>
    Workflow.make({ name, version: "1", input: Schema.Number, output: Schema.Number, run })

  // Each answers with one more than its input.
  const chain = workflow("chain", (n) => Effect.flatMap(step("a", n + 2), (a) => step("b", a - 1)))
  const parallel = workflow("parallel", (n) =>
    Effect.all([step("a", n), step("b", 1), Step.sleep("nap", "50 millis")], { concurrency: "unbounded" }).pipe(
      Effect.flatMap(([a, b]) => step("sum", a + b))
    )
  )
  const parent = workflow("parent", (n) => Effect.flatMap(Step.child("child", chain, n), (m) => step("after", m)))
  const signalled = workflow("signalled", (n) =>
    Effect.flatMap(Effect.zip(step("before", n), Step.signal("wait", Go)), ([a, b]) => step("after", a + b))
  )
  const retried = workflow("retried", (n) => {
    const flaky = (info: StepInfo) =>
      Effect.tap(body(n + 1)(info), () => (info.attempt === 1 ? Effect.fail("flaky") : Effect.void))
    return Step.run("flaky", flaky, { error: Schema.String, retry: { attempts: 3, delay: "20 millis" } })
  })
  const once = workflow("once", (n) =>
    Step.run("charge", body(n + 1, true), { atMostOnce: true }).pipe(
      Effect.catchTag("OutcomeUnknown", () => step("reconcile", n + 1))
    )
  )
  const limited = workflow(LIMITED, (n) => {
    const call = (info: StepInfo) =>
      Effect.tap(body(n + 1)(info), () => note({ _tag: "Left", runId: info.runId, stepId: info.stepId }))
    return Effect.zipRight(Step.run("a", call, { quota: Calls }), Step.run("b", call, { quota: Calls }), {
      concurrent: true
    })
  })

  // These never end by themselves.
  const booking = workflow("booking", (n) =>
    Effect.zipRight(
      Step.run("book", body(n), {
        compensate: (_, info) => effect({ ...info, stepId: StepId.compensationOf(info.stepId) })
      }),
      Step.signal("never", Go)
    )
  )
  const trip = workflow("trip", (n) => Step.child("leg", booking, n))
  return { chain, parallel, parent, signalled, retried, once, limited, booking, trip }
}

export type Workflows = ReturnType<typeof makeWorkflows>

/** The run's output, or how else it ended. */
const outcomeOf = (runId: string) =>
  Effect.flatMap(RunQuery, (query) => patiently(query.result(runId))).pipe(
    Effect.catchAll((error) =>
      Effect.succeed(error instanceof RunStopped && error.status !== "failed" ? error.status : String(error))
    )
  )

/** Waits until the run has been started, so that what comes next has something to act on. */
const untilStarted = (runId: string) =>
  Effect.flatMap(RunQuery, (query) =>
    Effect.repeat(patiently(query.get(runId)), {
      until: ({ steps }) => steps.length > 0,
      schedule: Schedule.spaced("1 second")
    })
  )

const sendGo = (runId: string) =>
  Effect.flatMap(RunControl, (control) => patiently(control.signal(runId, Go, 1, { id: "go" })))

interface Script {
  readonly workflow: keyof Workflows
  readonly act?: (runId: string) => Effect.Effect<unknown, unknown, WorkflowEngine | RunControl | RunQuery>
  /** For a run that is not to complete. */
  readonly expected?: "cancelled" | "terminated"
}

const scripts: ReadonlyArray<Script> = [
  { workflow: "parallel" },
  { workflow: "parent" },
  { workflow: "retried" },
  { workflow: "once" },
  { workflow: "signalled", act: sendGo },
  { workflow: "signalled", act: (runId) => Effect.zipRight(untilStarted(runId), sendGo(runId)) },
  {
    workflow: "chain",
    act: (runId) =>
      Effect.zipRight(
        outcomeOf(runId),
        Effect.flatMap(RunControl, (control) => patiently(control.restart(runId))).pipe(
          // A try that seemed to fail has restarted it, and a worker has the run by now.
          Effect.catchIf(
            (error) => error._tag === "RunRefused" && error.reason === "owned",
            () => Effect.void
          )
        )
      )
  },
  {
    workflow: "trip",
    expected: "cancelled",
    act: (runId) =>
      Effect.zipRight(
        untilStarted(runId),
        Effect.flatMap(WorkflowEngine, (engine) => patiently(engine.cancel(runId)))
      )
  },
  {
    workflow: "trip",
    expected: "terminated",
    act: (runId) =>
      Effect.zipRight(
        untilStarted(runId),
        Effect.flatMap(RunControl, (control) => patiently(control.terminate(runId)))
      )
  }
]

/** Every other run is a plain one, which keeps the soak short, or one of those that vie for the quotas. */
const scriptOf = (n: number): Script =>
  (n % 2 === 0 && scripts[(n / 2) % scripts.length]) || { workflow: n % 4 === 1 ? LIMITED : "chain" }

/** Sees the `n`th run through. Yields what is wrong with how it ended, if anything is. */
export const drive = (workflows: Workflows, n: number) =>
  Effect.gen(function* () {
    const { workflow, act, expected = n + 1 } = scriptOf(n)
    const runId = `${workflow}-${n}`
    const engine = yield* WorkflowEngine
    const quota = workflow === LIMITED ? Runs : undefined
    yield* patiently(engine.submit(workflows[workflow], n, { runId, detach: true, quota }))
    if (act) yield* act(runId)
    const outcome = yield* outcomeOf(runId)
    return outcome === expected ? undefined : `${runId} ended with ${String(outcome)}, not ${expected}`
  })

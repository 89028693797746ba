/** Shows that a workflow ends the same wherever its process dies. */
import type { Definition, InProcessWorkflowEngine, Workflow } from "@runfold/core"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import { inspect } from "node:util"
import type { CrashPoint } from "./Commits.ts"
import { differences } from "./Differences.ts"
import { runOrReject } from "./Promise.ts"
import type { ScriptedSignal } from "./Script.ts"
import { type Code, type CrashOutcome, runTrial, type Setting, type Trial } from "./Trial.ts"

export interface CrashTestOptions<A = unknown, E = unknown, Services = never, Observed = unknown> {
  /** The workflow's services, and the runners of definitions. It is built anew for each run, and outlives the crash. */
  readonly layer?: Layer.Layer<Services, unknown> | undefined
  /** Other workflows that it starts as children by name or by declaration. */
  readonly workflows?: ReadonlyArray<Code> | undefined
  /** Each is sent once, when a run of the tree has paused for it. */
  readonly signals?: ReadonlyArray<ScriptedSignal> | undefined
  /** Reads the side effects after each run. They are part of its outcome. */
  readonly observe?:
    | Effect.Effect<Observed, unknown, NoInfer<Services>>
    | (() => Observed | PromiseLike<Observed>)
    | undefined
  /** Whether the outcome after a crash is as good as the clean one. By default the two must be equal. */
  readonly accept?:
    | ((crashed: CrashOutcome<A, E, Observed>, clean: CrashOutcome<A, E, Observed>) => boolean)
    | undefined
  /** How the clean run must end, so that a workflow that always breaks does not pass. Default `completed`. */
  readonly ends?: CrashOutcome["status"] | undefined
  /** The time at which each run starts. Default now. */
  readonly startAt?: Date | number | undefined
  /** How long each run may take, in real time. Default 30 s. */
  readonly timeout?: Duration.DurationInput | undefined
}

export interface CrashReport<A = unknown, E = unknown, Observed = unknown> {
  /** Of the clean run. */
  readonly outcome: CrashOutcome<A, E, Observed>
  /** How many crashes the workflow went through. */
  readonly crashes: number
  /** The steps whose bodies some crash made run again, which must be idempotent. A child's are like `ship > label`. */
  readonly ranTwice: ReadonlyArray<string>
  /** Parts of the outcome, such as `output.createdAt`, that differ between two clean runs too, and were not compared. */
  readonly varying: ReadonlyArray<string>
}

type AnyOptions = CrashTestOptions<any, any, any, any>

const describe = ({ moment, commit, event }: CrashPoint): string => `${moment} commit ${commit} (${event})`

const show = (value: unknown): string => inspect(value, { depth: 6, breakLength: 100 }).replaceAll("\n", "\n    ")

export class CrashTestFailure extends Error {
  override readonly name = "CrashTestFailure"

  constructor(
    readonly point: CrashPoint,
    readonly clean: CrashOutcome,
    readonly crashed: CrashOutcome,
    /** The steps whose bodies this crash made run again. */
    readonly ranTwice: ReadonlyArray<string>,
    problem: string
  ) {
    super(
      [
        `After a crash ${describe(point)}, ${problem}`,
        `  clean run: ${show(clean)}`,
        `  crashed run: ${show(crashed)}`,
        `  ran twice: ${ranTwice.join(", ") || "no step"}`
      ].join("\n")
    )
  }
}

const differencesOf = (a: CrashOutcome, b: CrashOutcome): Array<string> =>
  a.status === b.status
    ? (["output", "failure", "error", "observed"] as const).flatMap((field) => differences(a[field], b[field], field))
    : ["status"]

const isWithin = (path: string, part: string): boolean => path === part || path.startsWith(`${part}.`)

const check = (setting: Setting, { accept, ends = "completed", timeout = "30 seconds" }: AnyOptions) =>
  Effect.gen(function* () {
    const run = (what: string, idSeries: number, point?: CrashPoint) =>
      runTrial(setting, idSeries, point).pipe(
        Effect.disconnect,
        Effect.timeoutFail({
          duration: timeout,
          onTimeout: () =>
            new Error(`It did not end in ${Duration.format(timeout)}. Time is skipped only while no step is running`)
        }),
        Effect.mapError(
          (cause) =>
            new Error(`${what} could not be finished. ${cause instanceof Error ? cause.message : show(cause)}`, {
              cause
            })
        )
      )
    const clean = yield* run("The clean run", 1)
    const { status, error } = clean.outcome
    if (status !== ends) {
      const message = `The clean run ended as ${status}, not ${ends}${error ? `: ${error}` : ""}. If that is meant, pass \`ends: "${status}"\``
      return yield* Effect.fail(new Error(message))
    }
    const [ranTwice, varying] = [new Set<string>(), new Set<string>()]

    /** A step may well yield a new id or time in every run. Another clean run tells that from the work of a crash. */
    const problemWith = ({ outcome }: Trial) =>
      Effect.gen(function* () {
        if (accept) return accept(outcome, clean.outcome) ? undefined : "the outcome is not accepted"
        const unexplained = () =>
          differencesOf(clean.outcome, outcome).filter((path) => ![...varying].some((part) => isWithin(path, part)))
        if (unexplained().length === 0) return undefined
        const again = differencesOf(clean.outcome, (yield* run("Another clean run", 2)).outcome)
        const isVital = (path: string) => path === "status" || isWithin(path, "observed")
        for (const path of again) if (!isVital(path)) varying.add(path)
        const paths = unexplained()
        if (paths.length === 0) return undefined
        const advice = again.some(isVital) ? ". Two clean runs differ as well: make all state afresh in `layer`" : ""
        return `the outcome differs at ${paths.join(", ")}${advice}`
      })

    let crashes = 0
    for (const point of clean.crashPoints) {
      const quietly = Logger.withMinimumLogLevel(LogLevel.None)
      const trial = yield* quietly(run(`The run with a crash ${describe(point)}`, 1, point))
      const twice = [...trial.entries]
        .filter(([path, count]) => count > (clean.entries.get(path) ?? 1))
        .map(([path]) => path)
      const problem = trial.divergence
        ? `the code does not replay. ${trial.divergence}`
        : yield* quietly(problemWith(trial))
      if (problem) return yield* Effect.fail(new CrashTestFailure(point, clean.outcome, trial.outcome, twice, problem))
      for (const path of twice) ranTwice.add(path)
      if (trial.crashed) crashes++
    }
    return { outcome: clean.outcome, crashes, ranTwice: [...ranTwice], varying: [...varying] }
  })

/** `layer` is required, and must cover them, if the workflow needs services. */
type OptionsFor<R, Services, Options> = [Exclude<R, InProcessWorkflowEngine.Services>] extends [never]
  ? [options?: Options]
  : [
      options: Options & {
        readonly layer: Layer.Layer<Exclude<R, InProcessWorkflowEngine.Services> | Services, unknown>
      }
    ]

/**
 * Runs the workflow once cleanly, and then again with a crash before and after each of that run's commits. Rejects with a
 * `CrashTestFailure` at the first crash that changes the outcome.
 */
export const crashTest: {
  <I, A, E, R, Services = never, Observed = unknown>(
    workflow: Workflow.Workflow<I, A, E, R>,
    input: NoInfer<I>,
    ...options: OptionsFor<R, Services, CrashTestOptions<A, E, Services, Observed>>
  ): Promise<CrashReport<A, E, Observed>>
  <I, A, E, Services = never, Observed = unknown>(
    workflow: Workflow.Declaration<I, A, E> & Pick<Workflow.Prepared, "run" | "~program">,
    input: NoInfer<I>,
    options?: CrashTestOptions<A, E, Services, Observed>
  ): Promise<CrashReport<A, E, Observed>>
  <Services = never, Observed = unknown>(
    workflow: Definition,
    input: unknown,
    options: CrashTestOptions<unknown, unknown, Services, Observed>
  ): Promise<CrashReport<unknown, unknown, Observed>>
} = (workflow: Code, input: unknown, options: AnyOptions = {}): Promise<CrashReport<any, any, any>> => {
  const { workflows: others = [], layer = Layer.empty, signals = [], startAt = Date.now() } = options
  const { observe: given } = options
  const observe = (
    typeof given === "function" && !Effect.isEffect(given) ? Effect.promise(async () => given()) : given
  ) as Setting["observe"]
  return runOrReject(check({ workflow, input, others, layer, signals, observe, startAt: Number(startAt) }, options))
}

/** The processes of one turn. None outlives a step that did not complete, and none of an earlier turn runs beside them. */
import type { Journal, RunState } from "@runfold/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import { createHash, randomUUID } from "node:crypto"
import { closeSync, openSync, unlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { type Command, type CommandResult, ProcessError } from "./Command.ts"
import { endProcesses, signal, TAGS_VARIABLE } from "./Descendants.ts"
import { launch } from "./Launch.ts"
import type { Leftovers } from "./Leftovers.ts"

export interface Job extends Omit<Command, "env"> {
  readonly stepId: string
  readonly cwd: string
  /** Changes to this process's environment. `undefined` removes a variable. */
  readonly env: Readonly<Record<string, string | undefined>>
  /** A folder for temporary files. */
  readonly scratch: string
  readonly maxBytes: number
  readonly report: (text: string) => void
}

export interface Supervisor {
  /** Completes once nothing is left of the steps that an earlier turn did not complete. */
  readonly recover: Effect.Effect<void>
  readonly run: (job: Job) => Effect.Effect<CommandResult, ProcessError>
}

const digest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16)

/** Runfold's own settings may hold a database password. */
const environment = (changes: Job["env"], tag: string): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("RUNFOLD_"))),
  ...changes,
  [TAGS_VARIABLE]: [process.env[TAGS_VARIABLE], tag].filter(Boolean).join(",")
})

/** From a file with no name, which unlike a socket can be opened as `/dev/stdin`, and which no crash leaves behind. */
const withStdin = <A>({ stdin, scratch }: Job, use: (descriptor: number | undefined) => A): A => {
  if (stdin === undefined) return use(undefined)
  const path = join(scratch, randomUUID())
  writeFileSync(path, stdin, { mode: 0o600 })
  const descriptor = openSync(path, "r")
  try {
    unlinkSync(path)
    return use(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

/** How long after a retry is due its turn may still come to this process. */
const RETRY_GRACE_MS = 30_000

/** When the run goes on, if it has paused to sit out the delay of a retry. */
const retryAt = ({ status, openSteps, steps }: RunState): number | undefined => {
  const times = [...openSteps].flatMap((stepId) => {
    const wait = steps.get(stepId)?.wait
    return wait?.kind === "retry" ? [wait.dueAt] : []
  })
  return status === "paused" && times.length > 0 ? Math.min(...times) : undefined
}

/** In a replay it does nothing. */
export const makeSupervisor = (
  { run: state, dry }: Journal,
  leftovers: Leftovers
): Effect.Effect<Supervisor, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { turn } = state
    const run = digest(state.created.nonce)
    let started = 0

    /** Never a later turn's: this owner may have been replaced. */
    const endTagged = (isChosen: (step: string, itsTurn: number) => boolean, patient?: boolean) =>
      endProcesses(
        ({ tags }) =>
          tags.some((tag) => {
            const [itsRun, itsTurn, step = ""] = tag.split(".")
            return itsRun === run && Number(itsTurn) <= turn && isChosen(step, Number(itsTurn))
          }),
        patient
      )

    const finish = Effect.gen(function* () {
      if (started > 0 && (state.cancel || state.status === "terminated")) yield* endTagged(() => true)
      const dueAt = retryAt(state)
      if (dueAt === undefined) return yield* leftovers.end(run)
      yield* leftovers.endAfter(run, dueAt + RETRY_GRACE_MS - (yield* Clock.currentTimeMillis))
    })
    if (!dry) yield* Effect.acquireRelease(leftovers.hold(run), () => finish)

    let isRecovered = turn === 1
    const recovering = yield* Effect.makeSemaphore(1)
    const recover = Effect.gen(function* () {
      if (isRecovered) return
      const completed = [...state.steps].filter(([, { status }]) => status === "completed")
      const spared = new Set(completed.map(([stepId]) => digest(stepId)))
      yield* endTagged((step, itsTurn) => itsTurn < turn && !spared.has(step), true)
      isRecovered = true
    }).pipe(recovering.withPermits(1))

    return {
      recover,
      run: (job) =>
        Effect.suspend(() => {
          const tag = [run, turn, digest(job.stepId), ++started].join(".")
          const start = Effect.try({
            try: () => withStdin(job, (stdin) => launch({ ...job, stdin, env: environment(job.env, tag) })),
            catch: (error) => new ProcessError({ message: `Cannot start ${job.program}: ${(error as Error).message}` })
          })
          return Effect.acquireUseRelease(
            start,
            ({ child, begin, result }) => {
              leftovers.watch(child)
              begin()
              return result
            },
            ({ child }, exit) =>
              Effect.gen(function* () {
                const succeeded = Exit.isSuccess(exit) && exit.value.exitCode === 0
                if (!succeeded) yield* endProcesses(({ tags, group }) => tags.includes(tag) || group === child.pid)
                if (succeeded && child.pid !== undefined && signal(-child.pid, 0)) leftovers.keep(run, tag, child)
                else leftovers.dispose(child)
              })
          )
        })
    }
  })

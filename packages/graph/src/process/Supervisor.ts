/** The processes of one turn. None outlives a step that did not complete, and none of an earlier turn runs beside them. */
import type { RunState } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import type { ChildProcess } from "node:child_process"
import { createHash, randomUUID } from "node:crypto"
import { closeSync, openSync, unlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { type Command, type CommandResult, ProcessError } from "./Command.ts"
import { endProcesses, signal, TAGS_VARIABLE } from "./Descendants.ts"
import { launch } from "./Launch.ts"
import type { Watchdog } from "./Watchdog.ts"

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

/** It does nothing until it is used. */
export const makeSupervisor = (state: RunState, watchdog: Watchdog): Effect.Effect<Supervisor, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { turn } = state
    const run = digest(state.created.nonce)
    let started = 0
    /** What completed steps have left in the background. It may serve later nodes, until the turn ends. */
    const lingering = new Map<string, ChildProcess>()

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

    const dispose = (child: ChildProcess) => {
      if (child.pid !== undefined) watchdog.release(child.pid)
      for (const stream of child.stdio ?? []) stream?.destroy()
    }

    yield* Effect.addFinalizer(() =>
      Effect.gen(function* () {
        if (started > 0 && (state.cancel || state.status === "terminated")) yield* endTagged(() => true)
        // One that has left its group was meant to stay.
        else if (lingering.size > 0) {
          yield* endProcesses(({ tags, group }) => tags.some((tag) => lingering.get(tag)?.pid === group))
        }
        lingering.forEach(dispose)
      })
    )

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
            ({ child, result }) => {
              if (child.pid !== undefined) watchdog.watch(child.pid)
              return result
            },
            ({ child }, exit) =>
              Effect.gen(function* () {
                const succeeded = Exit.isSuccess(exit) && exit.value.exitCode === 0
                if (!succeeded) yield* endProcesses(({ tags, group }) => tags.includes(tag) || group === child.pid)
                if (succeeded && child.pid !== undefined && signal(-child.pid, 0)) lingering.set(tag, child)
                else dispose(child)
              })
          )
        })
    }
  })

/** One in-memory esbuild run, with its errors as places in the source. */
import { RunnerUnavailable } from "@runfold/core"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import type { BuildFailure, BuildOptions, Message } from "esbuild"

export interface Built {
  readonly code: string
  /** Empty unless an external source map was asked for. */
  readonly map: string
}

/** `line` and `column` count from 1. */
export interface Place {
  readonly file: string
  readonly line: number
  readonly column: number
}

export interface Problem {
  readonly text: string
  readonly place?: Place | undefined
}

export const showPlace = ({ file, line, column }: Place): string => `${file}:${line}:${column}`

export const showProblems = (problems: ReadonlyArray<Problem>): string =>
  problems.map(({ place, text }) => (place ? `${showPlace(place)}: ${text}` : text)).join("\n")

/** Native `await` does not call `then`, which is where the guest runtime carries a step's scope across it. */
export const LOWERED: BuildOptions = {
  format: "iife",
  platform: "neutral",
  target: "es2022",
  supported: { "async-await": false, "async-generator": false, "for-await": false },
  tsconfigRaw: {}
}

const MAX_PROBLEMS = 10

const problemOf = ({ text, location }: Message): Problem => ({
  text,
  place: location ? { file: location.file, line: location.line, column: location.column + 1 } : undefined
})

/** The code is at fault. */
export class BuildFailed extends Data.TaggedError("BuildFailed")<{ readonly problems: ReadonlyArray<Problem> }> {}

/** esbuild has no other way to say that its process has died. It never starts another until it is told to `stop`. */
const PROCESS_DIED = /^The service (was stopped|is no longer running)/

/** Counts esbuild's processes, so that of the builds that failed together only the first stops one. */
let processNumber = 0

const buildOnce = (options: BuildOptions): Effect.Effect<Built, BuildFailed | RunnerUnavailable> =>
  Effect.gen(function* () {
    // Loaded late, so that a host that runs no JavaScript workflow does not pay for it.
    const esbuild = yield* Effect.promise(() => import("esbuild"))
    const ownProcess = processNumber
    const defaults = { bundle: true, outfile: "out.js", logLevel: "silent", sourcesContent: false } as const
    const { outputFiles } = yield* Effect.tryPromise({
      try: () => esbuild.build({ ...defaults, ...options, write: false }),
      catch: (error) => {
        const { errors = [], message } = error as Partial<BuildFailure>
        if (errors.length > 0 && !errors.some(({ text }) => PROCESS_DIED.test(text))) {
          return new BuildFailed({ problems: errors.slice(0, MAX_PROBLEMS).map(problemOf) })
        }
        if (ownProcess === processNumber) {
          processNumber++
          void esbuild.stop()
        }
        return new RunnerUnavailable({ message: `The sandbox's compiler, esbuild, has failed: ${message}` })
      }
    })
    const textOf = (suffix: string) => outputFiles.find(({ path }) => path.endsWith(suffix))?.text ?? ""
    return { code: textOf(".js"), map: textOf(".map") }
  })

/** A process that died while it was idle is found out by the first try, and replaced for the second. */
export const build = (options: BuildOptions): Effect.Effect<Built, BuildFailed | RunnerUnavailable> =>
  Effect.catchTag(buildOnce(options), "RunnerUnavailable", () => buildOnce(options))

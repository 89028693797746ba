/** One in-memory esbuild run, with its errors as places in the source. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { BuildOptions, Message } from "esbuild"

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

export const build = (options: BuildOptions): Effect.Effect<Built, ReadonlyArray<Problem>> =>
  Effect.gen(function* () {
    // Loaded late, so that a host that runs no JavaScript workflow does not pay for it.
    const esbuild = yield* Effect.promise(() => import("esbuild"))
    const { outputFiles } = yield* Effect.tryPromise({
      try: () =>
        esbuild.build({
          bundle: true,
          outfile: "out.js",
          logLevel: "silent",
          sourcesContent: false,
          ...options,
          write: false
        }),
      catch: (error) =>
        Predicate.hasProperty(error, "errors")
          ? (error.errors as Array<Message>).slice(0, MAX_PROBLEMS).map(problemOf)
          : [{ text: String(error) }]
    })
    const textOf = (suffix: string) => outputFiles.find(({ path }) => path.endsWith(suffix))?.text ?? ""
    return { code: textOf(".js"), map: textOf(".map") }
  })

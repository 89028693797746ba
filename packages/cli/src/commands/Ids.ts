import { RunQuery } from "@runfold/core"
import * as Effect from "effect/Effect"
import { usage } from "../Failure.ts"
import * as Text from "../terminal/Text.ts"

const SHOWN = 5

/** The run with this id, or else the only one whose id starts so. */
export const findRun = (given: string) =>
  Effect.gen(function* () {
    const query = yield* RunQuery
    return yield* query.get(given, { at: 1 }).pipe(
      Effect.catchTag("RunNotFound", (missing) =>
        Effect.gen(function* () {
          const { next, runs } = yield* query.list({ idPrefix: given, limit: SHOWN })
          const [first] = runs
          if (first === undefined) return yield* missing
          if (runs.length === 1) return first
          const lines = runs.map((run) => `  ${Text.inline(run.runId)}  ${Text.inline(run.workflow)}`)
          const more = next === undefined ? [] : ["  …"]
          return yield* usage(
            [`Several runs have an id that starts with ${Text.quote(given)}:`, ...lines, ...more].join("\n")
          )
        })
      ),
      Effect.map((run) => run.runId)
    )
  })

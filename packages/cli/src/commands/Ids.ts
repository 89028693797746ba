/**
 * From what a user typed to a run's id. Only an id that Runfold generated can be shortened: ids that people choose are
 * often prefixes of each other, so `order-1` would mean `order-17` as soon as the first was gone.
 */
import { RunNotFound, RunQuery, type RunSummary } from "@runfold/core"
import * as Effect from "effect/Effect"
import { usage } from "../Failure.ts"
import { Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"

const MAX_LISTED = 5
const GENERATED = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/
const SAMPLE = "00000000-0000-4000-8000-000000000000"

const canStartGeneratedId = (text: string): boolean => GENERATED.test(text + SAMPLE.slice(text.length))

/** A chosen id such as `7` or `1042` that no longer exists may well be the start of some generated one. */
const isLikelyAccident = (prefix: string): boolean => prefix.length < (/^\d+$/.test(prefix) ? 8 : 4)

/** More than `MAX_LISTED` only if there are more. */
const generatedWithPrefix = (idPrefix: string) =>
  Effect.gen(function* () {
    const query = yield* RunQuery
    const found: Array<RunSummary> = []
    let after: string | undefined
    do {
      const page = yield* query.list({ idPrefix, after })
      found.push(...page.runs.filter(({ runId }) => GENERATED.test(runId)))
      after = page.next
    } while (after !== undefined && found.length <= MAX_LISTED)
    return found
  })

const runLine = ({ runId, workflow }: RunSummary): string => `  ${Text.inline(runId)}  ${Text.inline(workflow)}`

const expand = (prefix: string, willChange: boolean) =>
  Effect.gen(function* () {
    const runs = canStartGeneratedId(prefix) ? yield* generatedWithPrefix(prefix) : []
    const [run] = runs
    if (run === undefined) return yield* new RunNotFound({ runId: prefix })
    if (runs.length > 1) {
      const lines = [...runs.slice(0, MAX_LISTED).map(runLine), ...(runs.length > MAX_LISTED ? ["  …"] : [])]
      return yield* usage([`Several runs have an id that starts with ${Text.quote(prefix)}:`, ...lines].join("\n"))
    }
    if (willChange && isLikelyAccident(prefix)) {
      return yield* usage(
        `There is no run ${Text.quote(prefix)}. To mean this one, give more of its id:\n${runLine(run)}`
      )
    }
    ;(yield* Output).note(`${prefix} is run ${run.runId} of ${Text.inline(run.workflow)}`)
    return run.runId
  })

const find = (willChange: boolean) => (given: string) =>
  Effect.flatMap(RunQuery, (query) => query.get(given, { at: 1 })).pipe(
    Effect.map(({ runId }) => runId),
    Effect.catchTag("RunNotFound", () => expand(given, willChange))
  )

/** The run with this id, or else the only generated id that starts so, which is then named on stderr. */
export const findRun = find(false)

/** The same for a command that changes or deletes the run, which takes no prefix that could match by accident. */
export const findRunToChange = find(true)

/** A run's input: what `submit` takes, and what is stored so that every turn, in any process, sees the same. */
import { InvalidInput, type Json, type ValueCodec, Value, type ValueError } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { execFile } from "node:child_process"
import { join, resolve } from "node:path"
import { matchInputs } from "../compile/Inputs.ts"
import type { Workflow } from "../compile/Model.ts"
import { type DataObject, isObject, parseJson, toJson, toStored } from "../format/Data.ts"
import { quote } from "../format/Suggest.ts"
import { isPosix, NEEDS_POSIX } from "../process/Platform.ts"
import { readStored, type Rules } from "./Rules.ts"

/** What `submit` takes for a graph. A string alone stands for `{ arguments }`. */
export interface GraphInput {
  /** `$ARGUMENTS`. */
  readonly arguments?: string | undefined
  /** `$INPUTS.name`: an object of JSON values and `BigInt`s, or its JSON text, whose numbers keep their spelling. */
  readonly inputs?: unknown
  /** `$CONTEXT`. */
  readonly context?: string | undefined
  /** `$BASE_BRANCH`. Defaults to the default branch of the git remote. */
  readonly baseBranch?: string | undefined
  /** Where nodes run, in every turn. Defaults to the runner's `cwd`. */
  readonly cwd?: string | undefined
}

const RunInput = Schema.Struct({
  arguments: Schema.String,
  inputs: Schema.Unknown as Schema.Schema<DataObject>,
  context: Schema.String,
  /** Empty if there is none. */
  baseBranch: Schema.String,
  cwd: Schema.String,
  stateDirectory: Schema.String,
  /** The workflows of the runs above this one. */
  callers: Schema.Array(Schema.String),
  /** Of a sub-run: the salt of the placeholders that it and its parent exchange in place of secrets. */
  secretSalt: Schema.optionalWith(Schema.String, { exact: true })
})
export type RunInput = typeof RunInput.Type

export const decodeInput = (stored: Json, rules: Rules): RunInput =>
  Schema.decodeUnknownSync(RunInput)(readStored(stored, rules))

/** The folders and the base branch default to those of the process that submits, and so differ between two that agree. */
export const comparableInput = (stored: Json): unknown => {
  const { arguments: text, inputs, context } = decodeInput(stored, 2)
  return { text, inputs, context }
}

const decodeGiven = ParseResult.decodeUnknownEither(Schema.partial(RunInput), { onExcessProperty: "error" })

const isJson = (value: unknown): boolean =>
  Array.isArray(value) || (Predicate.isRecord(value) && Object.getPrototypeOf(value) === Object.prototype)
    ? Object.values(value).every(isJson)
    : value === null || Number.isFinite(value) || ["string", "boolean", "bigint"].includes(typeof value)

/** The inputs that have a value, or nothing if they are not an object of JSON values. */
const readInputs = (given: unknown): DataObject | undefined => {
  const text = typeof given === "string" ? given : isJson(given) ? toJson(given) : ""
  const inputs = parseJson(text)
  if (inputs === null) return {}
  return isObject(inputs) ? Object.fromEntries(Object.entries(inputs).filter(([, value]) => value !== null)) : undefined
}

/** Asks only the local repository, which remembers the remote's default branch from when it was cloned. */
const defaultBranch = (cwd: string): Effect.Effect<string> =>
  Effect.async((resume, signal) => {
    execFile("git", ["symbolic-ref", "--short", "refs/remotes/origin/HEAD"], { cwd, signal }, (error, stdout) =>
      resume(Effect.succeed(error ? "" : stdout.trim().replace(/^origin\//, "")))
    )
  })

const invalid = (message: string) => new InvalidInput({ message })

export const encodeInput =
  (workflow: Workflow, defaults: { readonly cwd: string; readonly directory: string }) =>
  (input: unknown, values: ValueCodec): Effect.Effect<Json, InvalidInput | ValueError> =>
    Effect.gen(function* () {
      if (!isPosix()) return yield* invalid(NEEDS_POSIX)
      // A copy within the limits, so that what follows meets nothing huge or circular.
      const copy = Value.decode(yield* values.encode(typeof input === "string" ? { arguments: input } : (input ?? {})))
      const given = yield* Either.mapLeft(decodeGiven(copy), (issue) => {
        const found = ParseResult.ArrayFormatter.formatIssueSync(issue)[0]?.path[0]
        const form = "text, or an object with arguments, context, baseBranch and cwd as text and inputs as an object"
        return invalid(`A graph's input is ${form}. ${quote(found ?? copy)} does not fit`)
      })
      const inputs = readInputs(given.inputs ?? {})
      if (inputs === undefined) return yield* invalid("The inputs must be an object of JSON values")
      const matched = matchInputs(workflow.name, workflow.inputs, Object.keys(inputs))
      if (matched.refusals.length > 0) return yield* invalid(matched.refusals.join("\n"))
      if (given.cwd?.includes("\0")) return yield* invalid("The working directory has a NUL character")
      const cwd = resolve(defaults.cwd, given.cwd ?? ".")
      const stored: RunInput = {
        arguments: given.arguments ?? "",
        inputs: { ...Object.fromEntries(matched.defaults), ...inputs },
        context: given.context ?? "",
        baseBranch: given.baseBranch ?? (yield* defaultBranch(cwd)),
        cwd,
        stateDirectory: given.stateDirectory ?? join(defaults.directory, "state"),
        callers: given.callers ?? [],
        ...(given.secretSalt !== undefined && { secretSalt: given.secretSalt })
      }
      return yield* toStored(stored, values)
    })

/** A run's input: what `submit` takes, and what is stored so that every turn, in any process, sees the same. */
import { InvalidInput, type Json, type ValueCodec, Value, type ValueError } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as ParseResult from "effect/ParseResult"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { join, resolve } from "node:path"
import { matchInputs } from "../compile/Inputs.ts"
import type { StoredWorkflow } from "../compile/Stored.ts"
import { type DataObject, isObject, parseJson, toJson, toStored } from "../format/Data.ts"
import { quote } from "../format/Suggest.ts"
import { isPosix, NEEDS_POSIX } from "../process/Platform.ts"
import { knownDefaultBranch, orNothing, plainGit, remoteOf } from "../worktree/Git.ts"
import { Worktree } from "../worktree/Worktree.ts"
import { readStored, type Rules } from "./Rules.ts"

/** What `submit` takes for a graph. A string alone stands for `{ arguments }`. */
export interface GraphInput {
  /** `$ARGUMENTS`. */
  readonly arguments?: string | undefined
  /** `$INPUTS.name`: an object of JSON values and `BigInt`s, or its JSON text, whose numbers keep their spelling. */
  readonly inputs?: unknown
  /** `$CONTEXT`. */
  readonly context?: string | undefined
  /** `$BASE_BRANCH`. Defaults to `worktree.baseBranch` in `config.yaml`, or else the default branch of the git remote. */
  readonly baseBranch?: string | undefined
  /** Where nodes run, in every turn. Defaults to the runner's `cwd`. */
  readonly cwd?: string | undefined
  /** Whether they run in a new git worktree of the repository at `cwd`. It overrules the file and the project. */
  readonly worktree?: boolean | undefined
}

const RunInput = Schema.Struct({
  arguments: Schema.String,
  inputs: Schema.Unknown as Schema.Schema<DataObject>,
  context: Schema.String,
  /** Empty if there is none. */
  baseBranch: Schema.String,
  cwd: Schema.String,
  stateDirectory: Schema.String,
  /** Whether the run makes a worktree. `false` is the caller's word, which holds for sub-runs too. */
  worktree: Schema.optional(Schema.Literal(true, false, "ifInRepository")),
  /** Of a sub-run: the worktree of a run above it. */
  sharedWorktree: Schema.optional(Schema.Struct({ worktree: Worktree, noteFile: Schema.String })),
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

const defaultBranch = (cwd: string, { project }: StoredWorkflow): Effect.Effect<string> =>
  Effect.gen(function* () {
    const { baseBranch, remote: wanted } = project.worktree ?? {}
    if (baseBranch !== undefined) return baseBranch
    const remote = (yield* orNothing(remoteOf(plainGit, cwd, wanted))) ?? wanted ?? "origin"
    return (yield* knownDefaultBranch(plainGit, cwd, remote)) ?? ""
  })

/** A sub-run works where its parent does, unless its own file asks for a worktree. */
const defaultWorktree = (
  { wantsWorktree, project, needsAgent }: StoredWorkflow,
  isChild: boolean
): RunInput["worktree"] => {
  if (wantsWorktree !== undefined) return wantsWorktree || undefined
  return project.isArchon && needsAgent && !isChild ? "ifInRepository" : undefined
}

const invalid = (message: string) => new InvalidInput({ message })

export const encodeInput =
  (workflow: StoredWorkflow, defaults: { readonly cwd: string; readonly directory: string }) =>
  (input: unknown, values: ValueCodec): Effect.Effect<Json, InvalidInput | ValueError> =>
    Effect.gen(function* () {
      if (!isPosix()) return yield* invalid(NEEDS_POSIX)
      // A copy within the limits, so that what follows meets nothing huge or circular.
      const copy = Value.decode(yield* values.encode(typeof input === "string" ? { arguments: input } : (input ?? {})))
      const given = yield* Either.mapLeft(decodeGiven(copy), (issue) => {
        const found = ParseResult.ArrayFormatter.formatIssueSync(issue)[0]?.path[0]
        const form =
          "text, or an object with arguments, context, baseBranch and cwd as text, inputs as an object and worktree as a boolean"
        return invalid(`A graph's input is ${form}. ${quote(found ?? copy)} does not fit`)
      })
      const inputs = readInputs(given.inputs ?? {})
      if (inputs === undefined) return yield* invalid("The inputs must be an object of JSON values")
      const matched = matchInputs(workflow.name, workflow.inputs, Object.keys(inputs))
      if (matched.refusals.length > 0) return yield* invalid(matched.refusals.join("\n"))
      if (given.cwd?.includes("\0")) return yield* invalid("The working directory has a NUL character")
      const cwd = resolve(defaults.cwd, given.cwd ?? ".")
      if (given.baseBranch?.includes("\0")) return yield* invalid("The base branch has a NUL character")
      const { callers = [], sharedWorktree } = given
      const worktree = given.worktree ?? defaultWorktree(workflow, callers.length > 0)
      const stored: RunInput = {
        arguments: given.arguments ?? "",
        inputs: { ...Object.fromEntries(matched.defaults), ...inputs },
        context: given.context ?? "",
        baseBranch: given.baseBranch ?? (yield* defaultBranch(cwd, workflow)),
        cwd,
        stateDirectory: given.stateDirectory ?? join(defaults.directory, "state"),
        ...(worktree !== undefined && { worktree }),
        ...(sharedWorktree && { sharedWorktree }),
        callers,
        ...(given.secretSalt !== undefined && { secretSalt: given.secretSalt })
      }
      return yield* toStored(stored as DataObject, values)
    })

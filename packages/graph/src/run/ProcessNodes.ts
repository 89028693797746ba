/** What `bash` and `script` nodes and `until_bash` do in one attempt. */
import type { StepInfo } from "@runfold/core"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Record from "effect/Record"
import { DEFAULT_TIMEOUT_MS } from "../compile/Actions.ts"
import type { ActionOf, Process, Shell } from "../compile/Model.ts"
import type { DataObject } from "../format/Data.ts"
import { quote } from "../format/Suggest.ts"
import { type Command, type CommandResult, describeExit, ProcessError } from "../process/Command.ts"
import { LastLines, withLastLines } from "../process/LastLines.ts"
import { NO_OUTER_REPOSITORY } from "../worktree/Git.ts"
import {
  type Environment,
  makeEnvironment,
  MAX_VARIABLE_BYTES,
  nodeVariables,
  temporaryFile,
  textVariables,
  type Variables
} from "./Environment.ts"
import { evaluate, type Evaluated, refuse, text, values } from "./Evaluate.ts"
import { NodeError, type Scope } from "./Scope.ts"
import { endsLoop } from "./UntilBash.ts"
import type { Workspace } from "./Workspace.ts"

export class NodeTimedOut extends Data.TaggedError("NodeTimedOut")<{ readonly message: string }> {}

export class NonZeroExit extends Data.TaggedError("NonZeroExit")<{
  readonly message: string
  readonly exitCode: number
}> {}

export type ProcessFailure = NodeError | NodeTimedOut | NonZeroExit | ProcessError

/** Runs a command for a step. Its output goes to `report`, with secrets masked. */
export const exec = (
  workspace: Workspace,
  { stepId, attempt, idempotencyKey }: StepInfo,
  { files = {}, ...command }: Command,
  environment: Environment,
  report: (masked: string) => void
): Effect.Effect<CommandResult, ProcessError> =>
  Effect.gen(function* () {
    const { supervisor, checkout, folder, journal, secrets } = workspace
    const written = Effect.all(Record.map(files, (content, name) => temporaryFile(workspace, name, content)))
    const paths = yield* Effect.mapError(written, ({ message }) => new ProcessError({ message }))
    return yield* supervisor.run({
      ...command,
      stepId,
      temporaryFolder: folder.path,
      report,
      maskStream: secrets.maskStream,
      cwd: checkout.cwd,
      maxBytes: journal.limits.maxValueBytes,
      env: {
        ...(checkout.current && { ...NO_OUTER_REPOSITORY, PWD: checkout.cwd }),
        ...environment.env,
        STEP_ATTEMPT: String(attempt),
        STEP_IDEMPOTENCY_KEY: idempotencyKey,
        ...command.env,
        ...paths
      }
    })
  }).pipe(Effect.scoped)

/** The time limit starts once the node has its slot. `commandFor` gets the names of the variables that are in files. */
const execWithTimeout = (
  workspace: Workspace,
  step: StepInfo,
  timeoutMs: number,
  variables: Variables,
  commandFor: (inFiles: ReadonlyArray<string>) => Evaluated<Command>
) =>
  Effect.gen(function* () {
    const environment = yield* makeEnvironment(workspace, variables)
    const command = yield* commandFor(environment.inFiles)
    const printed = new LastLines()
    const report = (masked: string) => {
      printed.add(masked)
      workspace.transcript.write(step, masked)
    }
    report("")
    return yield* Effect.timeoutFail(exec(workspace, step, command, environment, report), {
      duration: timeoutMs,
      onTimeout: () => new NodeTimedOut({ message: withLastLines(`Timed out after ${timeoutMs} ms`, printed.text) })
    })
  }).pipe(Effect.scoped, workspace.whenReady)

const mentions = (source: string, name: string): boolean => new RegExp(String.raw`\b${name}\b`).test(source)

const SOURCE_VARIABLE = "__runfold_source"

const runShell = (
  workspace: Workspace,
  step: StepInfo,
  { source, slots }: Shell,
  scope: Scope,
  timeoutMs: number,
  given: Variables
) =>
  Effect.gen(function* () {
    const variables = { ...given }
    const written = new Map(slots.map(({ variable, token }) => [variable, token]))
    for (const { variable, token, value, numeric } of slots) {
      const found = (variables[variable] = yield* text(value, scope))
      if (numeric && !/^\s*[-+]?\d+(\.\d+)?\s*$/.test(found)) {
        return yield* new NodeError({
          message: `${token} stands in arithmetic, and ${quote(found)} is not a number`
        })
      }
    }
    const isLong = Buffer.byteLength(source) > MAX_VARIABLE_BYTES
    if (isLong) variables[SOURCE_VARIABLE] = source
    const script = isLong ? `eval "$${SOURCE_VARIABLE}"` : source
    return yield* execWithTimeout(workspace, step, timeoutMs, variables, (inFiles) => {
      const needed = inFiles.filter((name) => mentions(source, name) || name === SOURCE_VARIABLE)
      const binary = needed.find((name) => variables[name]?.includes("\0"))
      if (binary) return refuse(`${written.get(binary) ?? `$${binary}`} has a NUL character, which bash cannot hold`)
      // On the script's first line, so that the line numbers in bash's messages stay right.
      const prelude = needed.map((name) => `IFS= read -r -d '' ${name} <"$${name}_FILE" || :; `).join("")
      return Either.right({ program: "bash", args: ["-c", "--", prelude + script] })
    })
  })

const variablesOf = (workspace: Workspace, { ambient }: Process, scope: Scope, locals: DataObject = {}) => {
  const available = [...ambient].flatMap(([name, expr]) =>
    Either.match(evaluate(expr, scope), { onLeft: () => [], onRight: (value) => [[name, value] as const] })
  )
  return nodeVariables(workspace, scope, { ...Object.fromEntries(available), ...locals })
}

const stdoutOf = (what: string) => (result: CommandResult) =>
  result.exitCode === 0
    ? Effect.succeed(result.stdout.endsWith("\n") ? result.stdout.slice(0, -1) : result.stdout)
    : new NonZeroExit({ message: `${what} ${describeExit(result)}`, exitCode: result.exitCode })

export const bash = (
  workspace: Workspace,
  step: StepInfo,
  action: ActionOf<"bash">,
  scope: Scope
): Effect.Effect<string, ProcessFailure> =>
  Effect.flatMap(
    runShell(workspace, step, action.shell, scope, action.timeoutMs, variablesOf(workspace, action, scope)),
    stdoutOf("bash")
  )

export const untilBash = (
  workspace: Workspace,
  step: StepInfo,
  shell: Shell,
  scope: Scope
): Effect.Effect<boolean, ProcessFailure> =>
  Effect.flatMap(runShell(workspace, step, shell, scope, DEFAULT_TIMEOUT_MS, textVariables(scope)), (result) =>
    endsLoop(shell.source, result, scope.rules)
  )

/** The source comes on stdin, so that the pinned text runs, and its imports resolve from the working directory. */
export const script = (
  workspace: Workspace,
  step: StepInfo,
  action: ActionOf<"script">,
  scope: Scope
): Effect.Effect<string, ProcessFailure> =>
  Effect.gen(function* () {
    const { runtime, deps, timeoutMs } = action
    const source = yield* text(action.source, scope)
    const variables = variablesOf(workspace, action, scope, yield* values(action.locals, scope))
    const args = runtime === "bun" ? ["--no-env-file", "run", "-"] : ["run", ...deps.map((dep) => `--with=${dep}`), "-"]
    const result = yield* execWithTimeout(workspace, step, timeoutMs, variables, (inFiles) => {
      const lost = inFiles.find((name) => mentions(source, name) && !mentions(source, `${name}_FILE`))
      return lost === undefined
        ? Either.right({ program: runtime, args, stdin: source })
        : refuse(`${lost} does not fit in an environment variable. Read the file that ${lost}_FILE names`)
    })
    return yield* stdoutOf("The script")(result)
  })

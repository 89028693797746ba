/** The service that answers the prompts of `prompt`, `command` and `loop` nodes. */
import type { Json, StepInfo } from "@runfold/core"
import * as Context from "effect/Context"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { type Command, type CommandResult, describeExit, type ProcessError } from "./process/Command.ts"

export interface AgentRequest extends StepInfo {
  readonly nodeId: string
  readonly prompt: string
  /** The pass-through keys, such as `model`: the node's over its workflow's. */
  readonly settings: Readonly<Record<string, Json>>
  /** The JSON Schema that the reply must satisfy. The runner checks it. */
  readonly outputFormat: Json | undefined
  readonly cwd: string
  /** Adds to the run's transcript, and starts the idle timeout anew. */
  readonly report: (text: string) => void
  /** Runs a program as a `bash` node is run: its output is reported, and it ends, with its descendants, when the node does. */
  readonly exec: (command: Command) => Effect.Effect<CommandResult, ProcessError>
}

export class AgentError extends Data.TaggedError("AgentError")<{
  readonly message: string
  /** `transient` is retried by default and `permanent` never. An error with no class is retried under `on_error: all`. */
  readonly class?: "transient" | "permanent" | undefined
  /** Recorded and shown as the reason, without its credentials. */
  readonly cause?: unknown
}> {}

/** EX_TEMPFAIL and EX_NOPERM of sysexits.h, and the shell's own codes for a program that it cannot run. */
const EXIT_CLASSES: Readonly<Record<number, AgentError["class"]>> = {
  75: "transient",
  77: "permanent",
  126: "permanent",
  127: "permanent"
}

export class AgentExecutor extends Context.Tag("@runfold/graph/AgentExecutor")<
  AgentExecutor,
  {
    /** Answers with the reply. It is interrupted on cancel and when the idle timeout expires. */
    readonly execute: (request: AgentRequest) => Effect.Effect<string, AgentError>
  }
>() {
  /**
   * Runs a shell command for each prompt. It gets the prompt on stdin, and `AGENT_SETTINGS` and `AGENT_OUTPUT_FORMAT` as
   * JSON in its environment; its stdout is the reply. Exit code 75 is a transient error, and 77 a permanent one.
   */
  static layerCommand(command: string): Layer.Layer<AgentExecutor> {
    return Layer.succeed(AgentExecutor, {
      execute: ({ exec, prompt, settings, outputFormat }) =>
        exec({
          program: "bash",
          args: ["-c", command],
          stdin: prompt,
          env: {
            AGENT_SETTINGS: JSON.stringify(settings),
            AGENT_OUTPUT_FORMAT: outputFormat === undefined ? "" : JSON.stringify(outputFormat)
          }
        }).pipe(
          Effect.mapError(({ message }) => new AgentError({ message })),
          Effect.filterOrFail(
            ({ exitCode }) => exitCode === 0,
            (result) =>
              new AgentError({ message: `The agent ${describeExit(result)}`, class: EXIT_CLASSES[result.exitCode] })
          ),
          Effect.map(({ stdout }) => stdout)
        )
    })
  }
}

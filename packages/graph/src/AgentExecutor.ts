/** The service that answers the prompts of `prompt`, `command` and `loop` nodes. */
import type { Json, StepInfo } from "@runfold/core"
import * as Context from "effect/Context"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { type Command, type CommandResult, describeExit, type ProcessError } from "./process/Command.ts"

/** An earlier prompt of a conversation, and its reply. */
export interface AgentExchange {
  readonly nodeId: string
  readonly stepId: string
  /** Of the innermost loop around it, from 1. */
  readonly iteration: number | undefined
  readonly prompt: string
  readonly reply: string
}

export interface AgentRequest extends StepInfo {
  readonly nodeId: string
  /** Of the innermost loop around the prompt, from 1. */
  readonly iteration: number | undefined
  readonly prompt: string
  /** The conversation that the prompt continues, oldest first. Empty if it begins one. */
  readonly history: ReadonlyArray<AgentExchange>
  /** The pass-through keys, such as `model`: the node's over its workflow's, and those over the project's. */
  readonly settings: Readonly<Record<string, Json>>
  /** The JSON Schema that the reply must satisfy. The runner checks it, and asks again if it does not. */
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
   * JSON in its environment; `AGENT_HISTORY` names a JSON file with the conversation so far. Its stdout is the reply.
   * Exit code 75 is a transient error, and 77 a permanent one.
   */
  static layerCommand(command: string): Layer.Layer<AgentExecutor> {
    return Layer.succeed(AgentExecutor, {
      execute: ({ exec, nodeId, stepId, iteration, prompt, history, settings, outputFormat }) =>
        exec({
          program: "bash",
          args: ["-c", command],
          stdin: prompt,
          files: { AGENT_HISTORY: JSON.stringify(history) },
          env: {
            AGENT_NODE: nodeId,
            AGENT_STEP: stepId,
            AGENT_ITERATION: String(iteration ?? ""),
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

/** One exchange with the agent: the prompt, the idle timeout, and the check of the reply. */
import type { Json, StepInfo } from "@runfold/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { AgentError, type AgentRequest } from "../AgentExecutor.ts"
import type { Agent } from "../compile/Model.ts"
import { type Data, rounded } from "../format/Data.ts"
import { validator } from "../format/OutputFormat.ts"
import { quote } from "../format/Suggest.ts"
import { LastLines, withLastLines } from "../process/LastLines.ts"
import { exec, NodeTimedOut } from "./ProcessNodes.ts"
import { makeEnvironment, nodeVariables } from "./Environment.ts"
import { readJson, text, values } from "./Evaluate.ts"
import { NodeError, type Scope } from "./Scope.ts"
import type { Workspace } from "./Workspace.ts"

const structured = (reply: string, format: Json, scope: Scope) =>
  Effect.gen(function* () {
    const value = readJson(reply, scope)
    if (value === undefined) return yield* new AgentError({ message: `The reply is not JSON, but ${quote(reply)}` })
    const check = yield* Effect.mapError(validator(format), (message) => new NodeError({ message }))
    const wrong = check(rounded(value))
    return wrong === undefined
      ? value
      : yield* new AgentError({ message: `The reply does not fit output_format: ${wrong}` })
  })

export const askAgent = (
  workspace: Workspace,
  step: StepInfo,
  nodeId: string,
  agent: Agent,
  scope: Scope
): Effect.Effect<Data, AgentError | NodeError | NodeTimedOut> =>
  Effect.gen(function* () {
    const { agent: executor, transcript, input, secrets } = workspace
    const { outputFormat, idleMs } = agent
    if (executor === undefined) return yield* new NodeError({ message: "This node needs an agent, and none is set" })
    const locals = yield* values(agent.locals, scope)
    const context = agent.appendsContext && input.context !== "" ? `\n\n---\n\n${input.context}` : ""
    const prompt = yield* secrets.revealAll((yield* text(agent.prompt, scope)) + context)
    const settings = rounded(yield* secrets.revealAll(yield* values(agent.settings, scope))) as AgentRequest["settings"]
    const environment = yield* makeEnvironment(workspace, nodeVariables(workspace, scope, locals))
    const clock = yield* Clock.clockWith(Effect.succeed)
    const now = () => clock.unsafeCurrentTimeMillis()
    let heardAt = now()
    let hasReported = false
    const printed = new LastLines()
    transcript.write(step, "")
    const reportMasked = (chunk: string) => {
      heardAt = now()
      hasReported = true
      printed.add(chunk)
      transcript.write(step, chunk)
    }
    const mask = secrets.maskStream()
    const report = (chunk: string) => reportMasked(mask.write(chunk))
    yield* Effect.addFinalizer(() => Effect.sync(() => reportMasked(mask.flush())))
    const silence = Effect.gen(function* () {
      while (now() < heardAt + idleMs) yield* Effect.sleep(heardAt + idleMs - now())
      return yield* new NodeTimedOut({ message: withLastLines(`The agent was silent for ${idleMs} ms`, printed.text) })
    })
    const reply = yield* Effect.raceFirst(
      executor.execute({
        ...step,
        nodeId,
        prompt,
        settings,
        outputFormat,
        report,
        cwd: input.cwd,
        exec: (command) => {
          secrets.add(command.env ?? {})
          return exec(workspace, step, command, environment, reportMasked)
        }
      }),
      silence
    )
    if (!hasReported) report(reply)
    if (reply.trim() === "") return yield* new AgentError({ message: "The agent's reply is blank" })
    return outputFormat === undefined ? reply : yield* structured(reply, outputFormat, scope)
  }).pipe(Effect.scoped, workspace.whenReady)

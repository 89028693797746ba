/** Asks the agent for a step: the prompt and its conversation, the idle timeout, and what goes to the transcript. */
import type { StepInfo } from "@runfold/core"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { AgentError, AgentExecutor, AgentRequest } from "../AgentExecutor.ts"
import type { Agent } from "../compile/Model.ts"
import { rounded } from "../format/Data.ts"
import { LastLines, withLastLines } from "../process/LastLines.ts"
import { exec, NodeTimedOut } from "./ProcessNodes.ts"
import { type Environment, makeEnvironment, nodeVariables } from "./Environment.ts"
import { type Evaluated, text, values } from "./Evaluate.ts"
import { historyOf, iterationIn, type NodePosition, recordedPrompt } from "./History.ts"
import { type Asking, replyTo } from "./Reply.ts"
import { NodeError, type Scope, type Settled } from "./Scope.ts"
import type { StepIdentity, Steps } from "./Steps.ts"
import type { Task } from "./Tasks.ts"
import type { Workspace } from "./Workspace.ts"

const execute = (
  workspace: Workspace,
  executor: AgentExecutor["Type"],
  request: Omit<AgentRequest, "report" | "exec">,
  environment: Environment,
  idleMs: number
): Effect.Effect<string, AgentError | NodeTimedOut> =>
  Effect.gen(function* () {
    const { transcript, secrets } = workspace
    const clock = yield* Clock.clockWith(Effect.succeed)
    const now = () => clock.unsafeCurrentTimeMillis()
    let heardAt = now()
    let hasReported = false
    const printed = new LastLines()
    transcript.write(request, "")
    const reportMasked = (chunk: string) => {
      heardAt = now()
      hasReported = true
      printed.add(chunk)
      transcript.write(request, chunk)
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
        ...request,
        report,
        exec: (command) => {
          secrets.add(command.env ?? {})
          return exec(workspace, request, command, environment, reportMasked)
        }
      }),
      silence
    )
    if (!hasReported) report(reply)
    return reply
  }).pipe(Effect.scoped)

const promptFor = ({ input }: Workspace, agent: Agent, scope: Scope): Evaluated<string> => {
  const context = agent.appendsContext && input.context !== "" ? `\n\n---\n\n${input.context}` : ""
  return Either.map(text(agent.prompt, scope), (prompt) => prompt + context)
}

/** `position` is absent for a prompt that belongs to no conversation. */
export function* askAgent(
  steps: Steps,
  identity: StepIdentity,
  agent: Agent,
  scope: Scope,
  position?: NodePosition
): Task<Settled> {
  const { workspace, state } = steps
  const { agent: executor, secrets, checkout, transcript } = workspace
  const { outputFormat, idleMs } = agent
  const asker = scope.rules === 1 ? undefined : position
  const written = promptFor(workspace, agent, scope)
  const body = (step: StepInfo) =>
    Effect.gen(function* () {
      if (executor === undefined) return yield* new NodeError({ message: "This node needs an agent, and none is set" })
      const locals = yield* values(agent.locals, scope)
      const prompt = yield* secrets.revealAll(yield* written)
      // A secret that has since been replaced keeps its placeholder: the node did not ask for it, and must not fail of it.
      const history = (asker ? yield* historyOf(state, asker) : []).map((exchange) => ({
        ...exchange,
        prompt: secrets.reveal(exchange.prompt),
        reply: secrets.reveal(exchange.reply)
      }))
      const given = yield* values(scope.rules === 1 ? agent.settingsAsWritten : agent.settings, scope)
      const settings = rounded(yield* secrets.revealAll(given)) as AgentRequest["settings"]
      const environment = yield* makeEnvironment(workspace, nodeVariables(workspace, scope, locals))
      const ask = (asking: Asking) =>
        execute(
          workspace,
          executor,
          { ...step, ...asking, settings, outputFormat, cwd: checkout.cwd },
          environment,
          idleMs
        )
      const first = { ...step, nodeId: identity.nodeId, iteration: iterationIn(identity.meta), prompt, history }
      const onRefusal = (why: string) => transcript.write(step, `\n${secrets.mask(why)}. Asking again\n`)
      return yield* replyTo(first, { ask, onRefusal }, outputFormat, scope)
    }).pipe(Effect.scoped, workspace.whenReady)
  const recorded = asker && Either.isRight(written) && { prompt: recordedPrompt(secrets.hide(written.right)) }
  return yield* steps.work(
    recorded ? { ...identity, meta: { ...identity.meta, ...recorded } } : identity,
    body,
    agent.retry
  )
}

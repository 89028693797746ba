import { MemoryStore } from "@runfold/adapter-memory"
import { InProcessWorkflowEngine, Replay, RunControl, RunQuery, Worker, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as TestClock from "effect/TestClock"
import * as TestContext from "effect/TestContext"
import { expect, onTestFinished, vi } from "vitest"
import { AgentExecutor, type AgentRequest, Gates, Graph, GraphRunner } from "../src/index.ts"
import { type Files, folder } from "./Folder.ts"

export const until = <A>(check: () => A) => vi.waitUntil(check, { timeout: 100_000, interval: 10 })

export interface Options {
  /** A shell command, or a function that gives the reply or an Effect of it. */
  readonly agent?: string | ((request: AgentRequest) => unknown)
  readonly virtualTime?: boolean
  /** In `logs`, in place of printing them. */
  readonly keepsLogs?: boolean
  readonly worker?: boolean
  readonly limits?: object
  readonly concurrency?: number
  readonly prefix?: string
  readonly store?: (root: string) => Layer.Layer<unknown, unknown>
}

const agentLayer = (agent: Options["agent"], requests: Array<AgentRequest>) => {
  if (agent === undefined) return Layer.empty
  if (typeof agent === "string") return AgentExecutor.layerCommand(agent)
  return Layer.succeed(AgentExecutor, {
    execute: (request) => {
      requests.push(request)
      const reply = agent(request)
      return Effect.isEffect(reply) ? reply : Effect.succeed(reply)
    }
  })
}

/** A project with an engine. Its run is `run`, of `main.yaml`, which must replay after every move. */
export const project = (files: Files | ReadonlyArray<object>, options: Options = {}) => {
  const disk = folder(Array.isArray(files) ? { "main.yaml": files } : files, options.prefix)
  const requests: Array<AgentRequest> = []
  const logs: Array<string> = []
  const logger = Logger.make(({ message }) => void logs.push(String(message)))
  const runner = GraphRunner.layer({ cwd: disk.root, concurrency: options.concurrency })
  const runtime = ManagedRuntime.make(
    (options.worker ? Worker.layer({ pollInterval: 20 }) : Layer.empty).pipe(
      Layer.provideMerge(InProcessWorkflowEngine.layer({ limits: options.limits })),
      Layer.provide([
        options.store?.(disk.root) ?? MemoryStore.layer(),
        Layer.provide(runner, agentLayer(options.agent, requests))
      ]),
      Layer.provideMerge(options.keepsLogs ? Logger.replace(Logger.defaultLogger, logger) : Layer.empty),
      Layer.provideMerge(options.virtualTime ? TestContext.TestContext : Layer.empty)
    )
  )
  onTestFinished(() => runtime.dispose())
  const call = (effect, signal?: AbortSignal) => runtime.runPromise(effect, { signal })
  const engine = (use, signal?: AbortSignal) => call(Effect.flatMap(WorkflowEngine, use), signal)

  const view = async (runId = "run") => {
    const run = await call(Effect.flatMap(RunQuery, (query) => query.get(runId)))
    const by = (pick) => Object.fromEntries(run.steps.map((step) => [step.stepId, pick(step)]))
    const outputs = by((step) => step.output)
    return { ...run, outputs, states: by((step) => step.status), errors: by((step) => step.error?.message) }
  }
  const replay = (options?) => call(Effect.flatMap(Replay, (each) => each.replay("run", options)))
  const then = async (answer: Promise<unknown>) => {
    await answer
    const { divergence } = await replay()
    expect(divergence).toBeUndefined()
    return view()
  }
  const start = async (input?: unknown, signal?: AbortSignal) => {
    const loaded = await disk.load()
    await call(Graph.deploy(loaded))
    return then(engine((each) => each.submit(loaded.definition.name, input, { runId: "run" }), signal))
  }
  const resume = (runId = "run", signal?: AbortSignal) => then(engine((each) => each.resume(runId), signal))
  const answer = async (decision: string, text?: string, node?: string) => {
    const gate = await call(Gates.find("run", node))
    await call(Gates.answer(gate, { decision, text }))
    return resume(gate.runId)
  }
  return {
    ...disk,
    requests,
    logs,
    call,
    view,
    start,
    resume,
    replay,
    close: () => runtime.dispose(),
    answer,
    gates: () => call(Gates.list("run")),
    cancel: (runId = "run") => engine((each) => each.cancel(runId, "Stop")),
    control: (use) => then(call(Effect.flatMap(RunControl, use))),
    advance: (ms: number) => call(TestClock.adjust(ms))
  }
}

/** Runs a graph to its first stop. */
export const run = (files: Files | ReadonlyArray<object>, input?: unknown, options?: Options) =>
  project(files, options).start(input)

/** A node that notes each time it runs in the file `ran`. */
export const noted = (id: string, more: Record<string, unknown> = {}) => ({
  ...more,
  id,
  bash: `echo ${id} >> ran; ${more.bash ?? `echo ${id}`}`
})

/** What the engine suite tests: a store, and a way to start any number of engines over it. */
import {
  type Deployments,
  type EventStore,
  InProcessWorkflowEngine,
  type Limits,
  type RunControl,
  type RunQuery,
  type RunQueue,
  type Schedules,
  Worker,
  type Workflow,
  type WorkflowEngine
} from "@runfold/core"
import type * as Duration from "effect/Duration"
import * as Layer from "effect/Layer"
import type { StoreSource } from "../store/Subject.ts"

export type EnginePorts = WorkflowEngine | RunControl | RunQuery | Schedules | Deployments

export interface EngineSettings {
  /** The active version of each workflow. None needs a service. */
  readonly workflows: ReadonlyArray<Workflow.Any<never>>
  readonly previous: ReadonlyArray<Workflow.Any<never>>
  readonly limits: Partial<Limits>
  /** In bytes. Absent for the engine's default. */
  readonly memoryBudget?: number | undefined
  /** Absent for the engine's default. */
  readonly warmRuns?: number | undefined
  readonly secretKeys: ReadonlyArray<string>
  readonly leaseDuration: Duration.DurationInput
  readonly pollInterval: Duration.DurationInput
  /** Whether the engine also drives due runs by itself. */
  readonly worker: boolean
}

/** The layer is built with a `Clock`, a `Host` and runners of the suite's own, which the engine must use. */
export type EngineLayer = (settings: EngineSettings) => Layer.Layer<EnginePorts, unknown, EventStore>

export interface EngineUnderTest {
  /** An empty store. It is opened once, and every engine of the rule shares it. */
  readonly store: StoreSource
  /** Defaults to Runfold's own. */
  readonly engine?: EngineLayer | undefined
}

/** Puts Runfold's worker on top of an engine, if the settings ask for one. */
export const withWorker = (
  engine: Layer.Layer<EnginePorts | RunQueue, unknown, EventStore>,
  { worker, pollInterval }: EngineSettings
): Layer.Layer<EnginePorts, unknown, EventStore> =>
  worker ? Layer.provideMerge(Worker.layer({ pollInterval }), engine) : engine

export const inProcess: EngineLayer = (settings) => withWorker(InProcessWorkflowEngine.layer(settings), settings)

/** The contract of `WorkflowEngine`, `RunControl` and `RunQuery`. */
import type { EventStore } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { register, type SuiteOptions } from "../Register.ts"
import type { StoreSource } from "../store/Subject.ts"
import type { Suite } from "../Suite.ts"
import { type Cluster, clusterOf } from "./Cluster.ts"
import * as Bodies from "./rules/Bodies.ts"
import * as Bulk from "./rules/Bulk.ts"
import * as Callers from "./rules/Callers.ts"
import * as Chance from "./rules/Chance.ts"
import * as Changing from "./rules/Changing.ts"
import * as Continuing from "./rules/Continuing.ts"
import * as Enduring from "./rules/Enduring.ts"
import * as Equivalence from "./rules/Equivalence.ts"
import * as Labelling from "./rules/Labelling.ts"
import * as Feeds from "./rules/Feeds.ts"
import * as Naming from "./rules/Naming.ts"
import * as Observing from "./rules/Observing.ts"
import * as Owning from "./rules/Owning.ts"
import * as Pinning from "./rules/Pinning.ts"
import * as Polling from "./rules/Polling.ts"
import * as Purging from "./rules/Purging.ts"
import * as Refusing from "./rules/Refusing.ts"
import * as Repairing from "./rules/Repairing.ts"
import * as Replaying from "./rules/Replaying.ts"
import * as Scheduling from "./rules/Scheduling.ts"
import * as Secrets from "./rules/Secrets.ts"
import * as Sharing from "./rules/Sharing.ts"
import * as Signalling from "./rules/Signalling.ts"
import * as Sizes from "./rules/Sizes.ts"
import * as Starting from "./rules/Starting.ts"
import * as States from "./rules/States.ts"
import * as Steps from "./rules/Steps.ts"
import * as Stopping from "./rules/Stopping.ts"
import * as Submitting from "./rules/Submitting.ts"
import * as Waking from "./rules/Waking.ts"
import type { EngineUnderTest } from "./Subject.ts"

const groups = [
  Submitting,
  Equivalence,
  Replaying,
  Chance,
  Steps,
  Bodies,
  Callers,
  Waking,
  Signalling,
  Owning,
  Enduring,
  Stopping,
  Observing,
  Feeds,
  States,
  Polling,
  Repairing,
  Purging,
  Labelling,
  Starting,
  Bulk,
  Scheduling,
  Pinning,
  Changing,
  Continuing,
  Naming,
  Refusing,
  Sizes,
  Sharing,
  Secrets
]

export const engineSuite: Suite<Cluster> = {
  name: "WorkflowEngine contract",
  rules: groups.flatMap((group) => Object.values(group))
}

const isStore = (made: StoreSource | EngineUnderTest): made is StoreSource => "append" in made || !("store" in made)

/**
 * Registers one test for each rule of the engine's ports. Call it at the top of a test file. `makeEngine` is called for
 * each test. It gives an empty store, to test that store under Runfold's engine, or `{ store, engine }`, to test another
 * engine. A Layer that is empty each time it is built may stand in its place.
 */
export const runWorkflowEngineContractTests = (
  makeEngine:
    | (() => StoreSource | EngineUnderTest | Promise<StoreSource | EngineUnderTest>)
    | Layer.Layer<EventStore, unknown>,
  options?: SuiteOptions
): void => {
  if (typeof makeEngine !== "function" && !Layer.isLayer(makeEngine)) {
    throw new TypeError("Each rule needs an empty store, so pass a function that makes one: () => ({ store, engine })")
  }
  const setUp = Effect.promise(async () => (typeof makeEngine === "function" ? makeEngine() : makeEngine)).pipe(
    Effect.flatMap((made) => clusterOf(isStore(made) ? { store: made } : made))
  )
  register(engineSuite, setUp, options)
}

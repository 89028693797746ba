/** The contract of the `EventStore` port. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { register, type SuiteOptions } from "../Register.ts"
import type { Suite } from "../Suite.ts"
import { appendRules } from "./rules/Append.ts"
import { claimRules } from "./rules/Claim.ts"
import { concurrencyRules } from "./rules/Concurrency.ts"
import { hintRules } from "./rules/Hints.ts"
import { listRules } from "./rules/List.ts"
import { modelRules } from "./rules/Model.ts"
import { readRules } from "./rules/Read.ts"
import { removeRules } from "./rules/Remove.ts"
import { scaleRules } from "./rules/Scale.ts"
import { sharingRules } from "./rules/Sharing.ts"
import { openSource, type StoreSource, type StoreSubject, subjectOf } from "./Subject.ts"

export interface EventStoreSuiteOptions<Source> extends SuiteOptions {
  /**
   * Gives a second instance on the data of one that `makeStore` made. It adds the rules about restarts and about
   * several processes. For a Layer that names its file or database, that is `(layer) => layer`.
   */
  readonly reopen?: ((store: Source) => StoreSource | Promise<StoreSource>) | undefined
}

export const storeSuite = (shared: boolean): Suite<StoreSubject> => ({
  name: "EventStore contract",
  rules: [
    ...appendRules,
    ...readRules,
    ...concurrencyRules,
    ...listRules,
    ...claimRules,
    ...removeRules,
    ...hintRules,
    ...modelRules,
    ...scaleRules,
    ...(shared ? sharingRules : [])
  ]
})

/**
 * Registers one test for each rule of the `EventStore` port. Call it at the top of a test file. `makeStore` is called
 * for each test and must give an empty store. A Layer that is empty each time it is built may stand in its place.
 */
export const runEventStoreContractTests = <Source extends StoreSource>(
  makeStore: (() => Source | Promise<Source>) | (Source & Layer.Layer<never, unknown>),
  options: EventStoreSuiteOptions<Source> = {}
): void => {
  if (typeof makeStore !== "function" && !Layer.isLayer(makeStore)) {
    throw new TypeError("Each rule needs an empty store, so pass a function that makes one: () => new MyStore()")
  }
  const { reopen } = options
  const setUp = Effect.gen(function* () {
    const source = yield* Effect.promise(async () => (typeof makeStore === "function" ? makeStore() : makeStore))
    const second = Effect.promise(async () => (reopen ? reopen(source) : source))
    return yield* subjectOf(openSource(source), Effect.flatMap(second, openSource))
  })
  register(storeSuite(reopen !== undefined), setUp, options)
}

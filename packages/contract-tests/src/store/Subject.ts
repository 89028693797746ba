/** What the store suite tests, and how a user's Layer or Promise object becomes that. */
import { EventStore, type EventStoreService, fromPromiseStore, type PromiseStore } from "@runfold/core"
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Scope from "effect/Scope"
import type { YieldWrap } from "effect/Utils"
import type { Rule, SetUp } from "../Suite.ts"
import { Driver } from "./Driver.ts"
import { Trail } from "./Trail.ts"

/** A Promise object's `close` is called when its test is over. */
export type StoreSource = Layer.Layer<EventStore, unknown> | (PromiseStore & { close?(): unknown })

type Opening = Effect.Effect<EventStoreService, unknown, Scope.Scope>

export interface StoreSubject {
  readonly driver: Driver
  /** Closes the instance behind `driver`. */
  readonly close: Effect.Effect<void>
  /** Another instance on the same data, as another process would have. */
  readonly reopen: Effect.Effect<Driver, unknown, Scope.Scope>
  /** Of all the instances. */
  readonly trail: Trail
}

export type StoreRule = Rule<StoreSubject>

type Check = Generator<YieldWrap<Effect.Effect<unknown, unknown, Scope.Scope>>, void, never>

/** A rule whose check is the body of an `Effect.gen`. Its failure names the latest requests. */
export const rule = (name: string, check: (driver: Driver, subject: StoreSubject) => Check): StoreRule => ({
  name,
  check: (subject) =>
    Effect.catchAllCause(
      Effect.gen(() => check(subject.driver, subject)),
      (cause) => Effect.fail(subject.trail.explain(Cause.originalError(Cause.squash(cause))))
    )
})

const OPERATIONS = ["append", "read", "list", "claim", "remove"] as const

export const openSource = (source: StoreSource): Opening => {
  if (Layer.isLayer(source)) {
    const layer = source as Layer.Layer<EventStore, unknown>
    return Effect.map(Layer.build(layer), (context) => Context.get(context, EventStore))
  }
  const missing = OPERATIONS.filter(
    (name) => !Predicate.hasProperty(source, name) || !Predicate.isFunction(source[name])
  )
  if (missing.length > 0) {
    const message = `makeStore must give a Layer of EventStore, or a PromiseStore. What it gave lacks: ${missing.join(", ")}`
    return Effect.fail(new TypeError(message))
  }
  const store = source as Exclude<StoreSource, Layer.Layer<EventStore, unknown>>
  const close = Effect.addFinalizer(() => Effect.promise(async () => store.close?.()))
  return Effect.as(close, fromPromiseStore(store))
}

export const subjectOf = (first: Opening, again: Opening): SetUp<StoreSubject> =>
  Effect.gen(function* () {
    const scope = yield* Effect.acquireRelease(Scope.make(), Scope.close)
    const trail = new Trail()
    return {
      driver: new Driver(trail.follow(yield* Scope.extend(first, scope))),
      close: Scope.close(scope, Exit.void),
      reopen: Effect.map(again, (store) => new Driver(trail.follow(store))),
      trail
    }
  })

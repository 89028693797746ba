import { Signal, Step, Workflow } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"

export class Declined extends Schema.TaggedError<Declined>()("Declined", {
  message: Schema.String,
  code: Schema.Number
}) {}

export const Approval = Signal.make("approval", Schema.Struct({ ok: Schema.Boolean }))

/** What the steps below do outside the log. */
export const world = { broken: true, bodies: [] as Array<string>, latch: Effect.unsafeMakeLatch(false) }

const noted = <A>(name: string, value: A) => Effect.sync(() => world.bodies.push(name)).pipe(Effect.as(value))

export const Shipping = Workflow.make({
  name: "shipping",
  version: "1",
  input: Schema.String,
  output: Schema.String,
  run: (sku) => Effect.zipRight(Step.run("pack", noted("pack", sku)), Step.run("label", noted("label", "LBL-7")))
})

/** Retries once, nests a step, waits for a signal, and starts a child. */
export const Order = Workflow.make({
  name: "order",
  version: "1",
  input: Schema.Struct({ sku: Schema.String }),
  output: Schema.String,
  error: Declined,
  run: ({ sku }) =>
    Effect.gen(function* () {
      const stock = { at: new Date(0), left: 3n, bins: new Map([["A", 1]]) }
      yield* Step.run("reserve", Step.run("lookup", noted("lookup", stock)))
      const charge = Effect.flatMap(Step.info, ({ attempt }) =>
        attempt === 1 ? new Declined({ message: "The bank is busy", code: 91 }) : noted("charge", { chargeId: "ch_1" })
      )
      yield* Step.run("charge", charge, { error: Declined, retry: { attempts: 2, delay: 0 } })
      yield* Step.signal("review", Approval)
      return yield* Step.child("ship", Shipping, sku).pipe(Effect.orDie)
    })
})

/** Fails while the world is broken. */
export const Report = Workflow.make({
  name: "report",
  version: "1",
  input: Schema.Void,
  output: Schema.String,
  error: Declined,
  run: () =>
    Effect.gen(function* () {
      yield* Step.run("query", noted("query", [1, 2, 3]))
      const upload = Effect.suspend(() =>
        world.broken ? new Declined({ message: "No space left", code: 28 }) : noted("upload", "sent")
      )
      return yield* Step.run("upload", upload, { error: Declined })
    })
})

/** Its second step runs until the latch opens. */
export const Slow = Workflow.make({
  name: "slow",
  version: "1",
  input: Schema.Void,
  output: Schema.Void,
  run: () =>
    Effect.zipRight(
      Step.run("first", Effect.void),
      Step.run(
        "second",
        Effect.suspend(() => world.latch.await)
      )
    )
})

/** One step for each name, whose output is the value beside it. */
export const Steps = Workflow.make({
  name: "steps",
  version: "1",
  input: Schema.Array(Schema.Tuple(Schema.String, Schema.Unknown)),
  output: Schema.Void,
  run: (steps) => Effect.forEach(steps, ([name, value]) => Step.run(name, Effect.succeed(value)), { discard: true })
})

export const workflows = [Order, Shipping, Report, Slow, Steps]

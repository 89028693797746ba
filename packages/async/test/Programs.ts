/**
 * Programs that mean the same in every way of writing a workflow. `promises` is the async workflow and, as text, the
 * sandboxed one. `call(name)` is the outside world: it is noted, and a name that starts with "flaky" fails twice.
 * `script` is what happens between turns: a signal, a cancel, or milliseconds that pass.
 */
import { Feed, Quota, Signal, State, Step, Workflow } from "@runfold/core"
import { Effect, Option, Schema } from "effect"
import { HOUR } from "./support.ts"

const Go = Signal.make("go")
const error = Schema.Struct({ message: Schema.String })
export const Hourly = Quota.make("hourly", { rate: { max: 1, per: "1 hour" } })
const gen = Effect.gen

export const programs = {
  "steps in order and side by side": {
    promises: async ({ step, call }) => {
      const a = await step.do("a", () => call("a"))
      await step.sleep("nap", "1 hour")
      return [a, ...(await Promise.all([step.do("b", () => new Date(5)), step.do("c", () => new Map([[1n, 2]]))]))]
    },
    effect: ({ call }) =>
      gen(function* () {
        const a = yield* Step.run("a", call("a"), { error })
        yield* Step.sleep("nap", "1 hour")
        const both = [Step.run("b", Effect.succeed(new Date(5))), Step.run("c", Effect.succeed(new Map([[1n, 2]])))]
        return [a, ...(yield* Effect.all(both, { concurrency: 2 }))]
      }),
    script: [HOUR],
    output: ["a", new Date(5), new Map([[1n, 2]])],
    calls: ["a"]
  },

  "retries that wait across turns, and keep the nested steps that completed": {
    promises: ({ step, call }) =>
      step.do(
        "outer",
        async ({ attempt }) => [
          await step.do("once", () => call("once")),
          await step.do("try", () => call("flaky")),
          attempt
        ],
        { retry: { attempts: 3, delay: "1 hour", factor: 1 } }
      ),
    effect: ({ call }) =>
      Step.run(
        "outer",
        ({ attempt }) =>
          Effect.all([
            Step.run("once", call("once"), { error }),
            Step.run("try", call("flaky"), { error }),
            Effect.succeed(attempt)
          ]),
        { error, retry: { attempts: 3, delay: "1 hour", factor: 1 } }
      ),
    script: [HOUR, HOUR],
    output: ["once", "flaky", 3],
    calls: ["once", "flaky", "flaky", "flaky"]
  },

  "a wait inside a body, which pauses the run": {
    promises: ({ step, call }) =>
      step.do("outer", async () => [await step.do("ask", () => call("ask")), await step.signal("wait", "go")]),
    effect: ({ call }) =>
      Step.run("outer", Effect.all([Step.run("ask", call("ask"), { error }), Step.signal("wait", Go)]), { error }),
    script: [["go", "yes"]],
    output: ["ask", "yes"],
    calls: ["ask"]
  },

  "races, whose losing wait leaves the signal for the next": {
    promises: async ({ step }) => {
      const winners = []
      for (const round of ["one", "two"]) {
        const { value } = await step.race(round, {
          signal: () => step.signal("wait", "go"),
          timer: () => step.sleep("nap", "1 hour").then(() => "late")
        })
        winners.push(value)
      }
      return winners
    },
    effect: () =>
      Effect.forEach(["one", "two"], (round) =>
        Effect.race(Step.signal(`${round}-wait`, Go), Effect.as(Step.sleep(`${round}-nap`, "1 hour"), "late"))
      ),
    script: [HOUR, ["go", "yes"]],
    output: ["late", "yes"]
  },

  "a native race, whose winner stays the winner on replay": {
    promises: async ({ step }) => {
      const nap = (id, hours) => step.sleep(id, hours * 3_600_000).then(() => id)
      const winner = await Promise.race([nap("slow", 2), nap("quick", 1)])
      await step.signal("wait", "go")
      return winner
    },
    effect: () => {
      const nap = (id, hours) => Effect.as(Step.sleep(id, hours * HOUR), id)
      return Effect.zipLeft(Effect.race(nap("slow", 2), nap("quick", 1)), Step.signal("wait", Go))
    },
    script: [3 * HOUR, ["go"]],
    output: "quick"
  },

  "a signal wait that times out, and one that does not": {
    promises: async ({ step }) => {
      const wait = (id) => step.signal(id, "go", { timeout: "1 hour" })
      return [await wait("one"), await wait("two")].map((got) => (got.timedOut ? "none" : got.payload))
    },
    effect: () =>
      Effect.forEach(["one", "two"], (id) =>
        Effect.map(
          Step.signal(id, Go, { timeout: "1 hour" }),
          Option.getOrElse(() => "none")
        )
      ),
    script: [HOUR, ["go", 7]],
    output: ["none", 7]
  },

  "a failure that is caught only after a later step": {
    promises: async ({ step, call }) => {
      const early = (async () => await step.do("early", () => call("flaky")))()
      await step.sleep("nap", "1 hour")
      return early.catch(({ message }) => message)
    },
    effect: ({ call }) =>
      Effect.zipLeft(
        Effect.catchAll(Step.run("early", call("flaky"), { error }), ({ message }) => Effect.succeed(message)),
        Step.sleep("nap", "1 hour"),
        { concurrent: true }
      ),
    script: [HOUR],
    output: "flaky failed",
    calls: ["flaky"]
  },

  "a failure that only a body catches, which replay skips": {
    promises: async ({ step, call }) => {
      const early = step.do("early", () => call("flaky"))
      const message = await step.do("body", () => early).catch(({ message }) => message)
      await step.sleep("nap", "1 hour")
      return message
    },
    effect: ({ call }) =>
      Effect.zipLeft(
        Effect.catchAll(Step.run("early", call("flaky"), { error }), ({ message }) => Effect.succeed(message)),
        Step.sleep("nap", "1 hour")
      ),
    script: [HOUR],
    output: "flaky failed",
    calls: ["flaky"]
  },

  "a failure of a step that has lost a race, which replay skips": {
    promises: async ({ step, call }) => {
      const slow = step.sleep("slow", "1 hour").then(() => step.do("late", () => call("flaky")))
      const { name } = await step.race("r", { done: () => slow, stopped: () => step.signal("stop", "go") })
      await step.sleep("nap", "2 hours")
      return name
    },
    effect: ({ call }) =>
      Effect.zipRight(
        Effect.ignore(Effect.zipRight(Step.sleep("slow", "1 hour"), Step.run("late", call("flaky"), { error }))),
        Effect.as(Effect.zipRight(Step.signal("stop", Go), Step.sleep("nap", "2 hours")), "stopped"),
        { concurrent: true }
      ),
    script: [["go", 1], HOUR, HOUR],
    output: "stopped",
    calls: ["flaky"]
  },

  "compensation in reverse order, after a failure": {
    promises: async ({ step, call }) => {
      for (const id of ["a", "b"]) await step.do(id, () => call(id), { compensate: (done) => call(`undo ${done}`) })
      await step.sleep("nap", "1 hour")
      await step.do("c", () => call("flaky"))
    },
    effect: ({ call }) =>
      gen(function* () {
        const compensate = (done) => call(`undo ${Option.getOrThrow(done)}`)
        for (const id of ["a", "b"]) yield* Step.run(id, call(id), { error, compensate })
        yield* Step.sleep("nap", "1 hour")
        yield* Step.run("c", call("flaky"), { error })
      }),
    script: [HOUR],
    error: "flaky failed",
    calls: ["a", "b", "flaky", "undo b", "undo a"]
  },

  "compensation of a paused run that is cancelled": {
    promises: async ({ step, call }) => {
      await step.do("a", () => call("a"), { compensate: () => call("undo a") })
      await step.do("b", () => step.signal("wait", "go"), { compensate: (done) => call(`undo b, ${done}`) })
    },
    effect: ({ call }) =>
      gen(function* () {
        yield* Step.run("a", call("a"), { error, compensate: () => call("undo a") })
        yield* Step.run("b", Step.signal("wait", Go), {
          compensate: (done) => call(`undo b, ${Option.getOrUndefined(done)}`)
        })
      }),
    script: ["cancel"],
    error: "no longer needed",
    calls: ["a", "undo b, undefined", "undo a"]
  },

  "a child by name, and a time to wake at": {
    promises: async ({ step }) => {
      await step.sleepUntil("past", new Date(0))
      const at = await step.do("when", () => Date.now() + 3_600_000)
      await step.sleepUntil("future", at)
      return step.child("child", "double", 21)
    },
    effect: () =>
      gen(function* () {
        yield* Step.sleepUntil("past", new Date(0))
        yield* Step.sleepUntil(
          "future",
          yield* Step.run(
            "when",
            Effect.sync(() => Date.now() + HOUR)
          )
        )
        return yield* Step.child("child", "double", 21)
      }),
    script: [HOUR],
    output: 42,
    started: [{}]
  },

  "a spawned run and a child, with labels": {
    promises: async ({ step }) => {
      const id = await step.spawn("spawn", "double", 1, { labels: { by: "spawn" }, startAt: new Date(0), priority: 2 })
      await step.signal("wait", "go")
      return [id.length, await step.child("child", "double", 2, { labels: { by: "child" } })]
    },
    effect: () =>
      gen(function* () {
        const id = yield* Step.spawn("spawn", "double", 1, {
          labels: { by: "spawn" },
          startAt: new Date(0),
          priority: 2
        })
        yield* Step.signal("wait", Go)
        return [id.length, yield* Step.child("child", "double", 2, { labels: { by: "child" } })]
      }),
    script: [["go"]],
    output: [36, 4],
    started: [{ by: "child" }, { by: "spawn" }]
  },

  "a quota for each key, on steps and on a child": {
    promises: ({ step, call, quota, tenant }) =>
      Promise.all([
        step.do("a", () => call("a"), { quota: quota(tenant) }),
        step.do("b", () => call("b"), { quota: [quota(`${tenant} b`)] })
      ]).then(() => step.child("child", "double", 1, { quota: quota(tenant) })),
    effect: ({ call, tenant }) =>
      Effect.all(
        [
          Step.run("a", call("a"), { error, quota: Hourly.for(tenant) }),
          Step.run("b", call("b"), { error, quota: [Hourly.for(`${tenant} b`)] })
        ],
        { concurrency: 2 }
      ).pipe(Effect.zipRight(Step.child("child", "double", 1, { quota: Hourly.for(tenant) }))),
    script: [HOUR],
    output: 2,
    calls: ["a", "b"],
    started: [{}]
  },

  "generations, which carry unread signals, states and labels": {
    promises: async ({ step, input = [] }) => {
      const seen = [...input, await step.signal("wait", "go")]
      await step.publish("seen", seen)
      await step.label({ [`round${seen.length}`]: "done" })
      return seen.length < 3 ? step.continueAsNew(seen) : seen
    },
    effect: ({ input = [], self }) =>
      gen(function* () {
        const seen = [...input, yield* Step.signal("wait", Go)]
        yield* Step.publish(State.make("seen"), seen)
        yield* Step.label({ [`round${seen.length}`]: "done" })
        return seen.length < 3 ? yield* Workflow.continueAsNew(self, seen) : seen
      }),
    script: [
      ["go", 1],
      ["go", 2],
      ["go", 3]
    ],
    output: [1, 2, 3],
    view: { generation: 3, labels: { round1: "done", round2: "done", round3: "done" } },
    events: { StatePublished: 3 }
  },

  "a feed, whose chunks a retry makes void": {
    promises: ({ step, call }) =>
      step.do(
        "speak",
        async ({ emit, attempt }) => {
          await emit("words", attempt)
          await step.signal(`wait-${attempt}`, "go", { timeout: 0 })
          void emit("words", "unawaited")
          return step.do("try", () => call("flaky"))
        },
        { retry: { attempts: 3, delay: "1 hour", factor: 1 } }
      ),
    effect: ({ call }) =>
      Step.run(
        "speak",
        ({ attempt }) =>
          gen(function* () {
            yield* Step.emit(Feed.make("words"), attempt)
            yield* Step.signal(`wait-${attempt}`, Go, { timeout: 0 })
            yield* Step.emit(Feed.make("words"), "unawaited")
            return yield* Step.run("try", call("flaky"), { error })
          }),
        { error, retry: { attempts: 3, delay: "1 hour", factor: 1 } }
      ),
    script: [HOUR, HOUR],
    output: "flaky",
    calls: ["flaky", "flaky", "flaky"],
    words: [3, "unawaited"]
  },

  "a patch, which answers before another branch's later result": {
    promises: async ({ step }) => {
      const order = []
      const patch = step.do("a", () => 1).then(() => step.patched("new"))
      await Promise.all([patch.then(() => order.push("a")), step.sleep("b", "1 hour").then(() => order.push("b"))])
      await step.signal("wait", "go")
      return order
    },
    effect: () =>
      gen(function* () {
        const order = []
        const note = (id) => Effect.map(() => order.push(id))
        const patch = Effect.zipRight(Step.run("a", Effect.void), Step.patched("new"))
        yield* Effect.all([patch.pipe(note("a")), Step.sleep("b", "1 hour").pipe(note("b"))], { concurrency: 2 })
        yield* Step.signal("wait", Go)
        return order
      }),
    script: [HOUR, ["go"]],
    output: ["a", "b"]
  },

  "patches and states, which replay records once": {
    promises: async ({ step }) => {
      const answers = []
      for (const round of [1, 2, 3]) {
        answers.push(await step.patched(`patch-${round}`))
        await step.publish("round", round)
        await step.do(`body-${round}`, () => step.publish("inner", round))
        await step.signal(`wait-${round}`, "go")
      }
      return answers
    },
    effect: () =>
      Effect.forEach([1, 2, 3], (round) =>
        Step.patched(`patch-${round}`).pipe(
          Effect.zipLeft(Step.publish(State.make("round"), round)),
          Effect.zipLeft(Step.run(`body-${round}`, Step.publish(State.make("inner"), round))),
          Effect.zipLeft(Step.signal(`wait-${round}`, Go))
        )
      ),
    script: [["go"], ["go"], ["go"]],
    output: [true, true, true],
    events: { StatePublished: 6, PatchApplied: 3 }
  }
}

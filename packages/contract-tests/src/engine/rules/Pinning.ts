/** A run replays the exact version that it started on. */
import { type Definition, Definitions, runnerLayer, Step } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import assert from "node:assert/strict"
import { rule } from "../Cluster.ts"
import { Go, loggingTo, outputOf, refuses, workflow } from "../Fixtures.ts"

const version = (name: string) => workflow("w", () => Effect.as(Step.signal("wait", Go), name), name)
const [V1, V2] = [version("1"), version("2")]

/** A runner whose programs wait for a signal, and answer with their code. */
const quoting = runnerLayer(
  "quote",
  Effect.succeed({
    prepare: ({ code }) =>
      Effect.succeed({
        execute: (journal) =>
          Effect.suspend(() => {
            journal.request({ kind: "signal", stepId: "wait", nodeId: "wait", signal: Go.name })
            return Effect.as(journal.next, { _tag: "Completed" as const, output: code })
          })
      })
  })
)

const quote = (version: string, code: string): Definition => ({ name: "quote", version, runner: "quote", code })

export const codeIsPinned = rule(
  "a run finishes on the version that it started on, and new runs take the active one",
  function* (cluster) {
    yield* (yield* cluster.start({ workflows: [V1] })).engine.submit("w", null, { runId: "old" })
    const { engine, control } = yield* cluster.start({ workflows: [V2], previous: [V1] })
    yield* engine.submit("w", null, { runId: "new" })
    yield* engine.submit("w", null, { runId: "chosen", version: "1" })
    const finish = (runId: string) => Effect.zipRight(control.signal(runId, Go, 1), engine.resume(runId))
    assert.deepEqual((yield* Effect.forEach(["old", "new", "chosen"], finish)).map(outputOf), ["1", "2", "1"])
  }
)

export const missingVersionIsLeft = rule(
  "a worker that lacks a run's version says so and leaves it, and can still cancel it",
  function* (cluster) {
    const old = yield* cluster.start({ workflows: [V1] })
    yield* Effect.all([old.engine.submit("w", null, { runId: "r" }), old.control.signal("r", Go, 1)])
    const before = yield* old.history("r")
    const logs: Array<string> = []
    const { engine, history, status } = yield* cluster.start({
      workflows: [V2],
      worker: true,
      provide: loggingTo(logs)
    })
    yield* refuses(engine.resume("r"), "WorkflowNotFound", /version "1"/)
    const later = Effect.zipRight(cluster.skip("1 minute"), Effect.succeed(logs))
    yield* cluster.until("the worker to name the version", later, () => logs.some((line) => /\bw\b.*\b1\b/.test(line)))
    yield* cluster.settled
    const counts = () => [cluster.activity.reads.length, logs.length]
    const quiet = counts()
    yield* cluster.settled
    assert.deepEqual([counts(), yield* history("r")], [quiet, before])
    assert.deepEqual(yield* engine.cancel("r"), { cancelled: true })
    yield* cluster.until("the run to be cancelled", status("r"), (now) => now === "cancelled")
  }
)

export const deploymentsArePinned = rule(
  "a deployed version never changes, and open runs keep theirs",
  function* (cluster) {
    const { engine, control, deployments } = yield* cluster.start({ provide: quoting })
    const start = (runId: string) =>
      Effect.zipRight(engine.submit("quote", null, { runId }), control.signal(runId, Go, 1))
    yield* Effect.all([
      deployments.deploy(quote("1", "one")),
      start("a"),
      deployments.deploy(quote("2", "two")),
      start("b")
    ])
    yield* Effect.all([deployments.activate("quote", "1"), start("c")])
    yield* refuses(deployments.deploy(quote("1", "other")), "DefinitionChanged")
    const other = yield* cluster.start({ provide: quoting })
    const results = yield* Effect.forEach(["a", "b", "c"], (runId) => other.engine.resume(runId))
    assert.deepEqual(results.map(outputOf), ["one", "two", "one"])
  }
)

export const otherBytesAreRefused = rule(
  "a turn on other code under the pinned version is refused with nothing written",
  function* (cluster) {
    const serving = (code: string) => {
      const definitions = Layer.succeed(Definitions, { getDefinition: () => Effect.succeed(quote("1", code)) })
      return cluster.start({ provide: Layer.merge(quoting, definitions) })
    }
    const { engine, control, history } = yield* serving("one")
    yield* Effect.all([engine.submit("quote", null, { runId: "r" }), control.signal("r", Go, 1)])
    const before = yield* history("r")
    yield* refuses((yield* serving("tampered")).engine.resume("r"), "DefinitionChanged")
    assert.deepEqual(yield* history("r"), before)
    assert.equal(outputOf(yield* engine.resume("r")), "one")
  }
)

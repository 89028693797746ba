/** The code that the fixtures' runs pin. It must stay as it is, like the code of any open run. */
import { InProcessWorkflowEngine, Signal, Step, Workflow } from "@runfold/core"
import { GraphRunner } from "@runfold/graph"
import { SandboxRunner } from "@runfold/sandbox"
import { Effect, Layer, Random } from "effect"

export const VALUE = {
  at: new Date(0),
  big: 1n,
  bytes: new Uint8Array([1]),
  map: new Map([["$", undefined]]),
  text: "é\0\ud800"
}

/** Graph runs record where their files go, so it is a place that every machine has. */
export const GRAPH_FOLDER = "/tmp/runfold-format-fixture"

const Double = Workflow.make({ name: "double", version: "1", run: (n) => Step.run("double", Effect.succeed(n * 2)) })

const Coded = Workflow.make({
  name: "coded",
  version: "1",
  run: () =>
    Effect.gen(function* () {
      const drawn = yield* Random.next
      const first = yield* Step.run(
        "first",
        ({ idempotencyKey }) => Effect.succeed({ value: VALUE, drawn, idempotencyKey }),
        {
          compensate: () => Effect.void
        }
      )
      const doubled = yield* Step.run("outer", Step.child("child", Double, 21))
      const answer = yield* Step.signal("answer", Signal.make("answer"))
      return { value: first.value, sameDraw: first.drawn === drawn, doubled, answer }
    })
})

export const engineOn = (store) =>
  InProcessWorkflowEngine.layer({ workflows: [Coded, Double] }).pipe(
    Layer.provide([store, SandboxRunner.layer(), GraphRunner.layer({ cwd: "/", directory: GRAPH_FOLDER })])
  )

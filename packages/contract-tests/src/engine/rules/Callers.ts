/** What a caller keeps in `AsyncLocalStorage`, such as its tenant, stays with that caller. */
import { Step } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Runtime from "effect/Runtime"
import type * as Scope from "effect/Scope"
import assert from "node:assert/strict"
import { AsyncLocalStorage } from "node:async_hooks"
import { rule } from "../Cluster.ts"
import { Go, range, workflow } from "../Fixtures.ts"

export const callersContextIsHidden = rule(
  "no body or listener sees the AsyncLocalStorage of a caller, or of the request that built the engine",
  function* (cluster) {
    const tenant = new AsyncLocalStorage<string>()
    const runtime = yield* Effect.runtime<Scope.Scope>()
    const asTenant = <A>(name: string, call: () => Effect.Effect<A, unknown, Scope.Scope>) =>
      Effect.promise(() => tenant.run(name, () => Runtime.runPromise(runtime)(call())))
    const seen = new Set<string>()
    const look = (who: string) => void seen.add(`${who} sees ${tenant.getStore() ?? "nobody"}`)
    const body = Effect.promise(async () => look("a body")).pipe(Effect.map(() => look("a body")))
    const Two = workflow("two", () => Effect.all([Step.run("a", body), Step.signal("s", Go), Step.run("b", body)]))
    const { engine, control, query } = yield* asTenant("the builder", () =>
      cluster.start({ workflows: [Two], worker: true })
    )
    let ends = 0
    const request = (runId: string) =>
      Effect.all([
        engine.submit(Two, null, { runId }),
        engine.subscribe(runId, ({ event }) => (look("a listener"), event._tag === "RunCompleted" && ends++)),
        control.signal(runId, Go, 1),
        query.result(runId)
      ])
    yield* Effect.forEach(range(5), (n) => asTenant(`tenant ${n}`, () => request(`r${n}`)), {
      concurrency: "unbounded"
    })
    yield* cluster.when("every listener to hear the end", () => ends === 5)
    assert.deepEqual([...seen].sort(), ["a body sees nobody", "a listener sees nobody"])
  }
)

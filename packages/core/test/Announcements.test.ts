import { EventStore, Replay, Worker, Workflow } from "@runfold/core"
import { Effect, Layer } from "effect"
import { expect, it } from "vitest"
import { engineLayer } from "./support.ts"

it("verify reads what workers have announced", async () => {
  const workflows = [Workflow.make({ name: "w", version: "1", run: () => Effect.void })]
  const check = Effect.gen(function* () {
    const [replay, store] = [yield* Replay, yield* EventStore]
    expect(yield* replay.verify()).toEqual({ checked: 1, problems: [] })
    yield* store.append({ streamId: "workflow/w", incarnation: "1", expect: { _tag: "Open" }, records: ["{}"], now: 0 })
    expect((yield* replay.verify()).problems).toMatchObject([{ streamId: "workflow/w", kind: "damaged" }])
  })
  await Effect.runPromise(Effect.provide(check, Layer.provideMerge(Worker.layer(), engineLayer({ workflows }))))
})

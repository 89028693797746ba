import { MemoryStore } from "@runfold/adapter-memory"
import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { raceCancels } from "../../src/engine/CancelRace.ts"
import { clusterOf } from "../../src/engine/Cluster.ts"

it("a thousand races of cancel against completion each end once, and both sides win some", async () => {
  const races = Effect.flatMap(clusterOf({ store: MemoryStore.layer() }), (cluster) => raceCancels(cluster, 1000))
  expect(new Set(await Effect.runPromise(Effect.scoped(races)))).toEqual(new Set([true, false]))
})

/** What workflow code draws from `Random`. */
import type { EventStoreService } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import assert from "node:assert/strict"
import { eventOf } from "../../rig/Link.ts"
import { rule } from "../Cluster.ts"
import { outputOf, workflow } from "../Fixtures.ts"

const Drawing = workflow("drawing", () => Random.nextInt)

/** `Random.make` reduces these two to the same 32 bits. */
const COLLIDING = ["3f016e13-e7d0-42c4-a47a-06d2f6f64bf4", "72d18cf4-d63d-47a4-ab57-a6a1e3e84bd0"]
const LONG = "0".repeat(72)
const SEEDS = [...COLLIDING, LONG, `1${LONG.slice(1)}`, `${LONG.slice(1)}1`]

const seedingWith =
  (seed: string) =>
  (store: EventStoreService): EventStoreService => ({
    ...store,
    append: (request) => {
      const reseed = (record: string) =>
        eventOf(record)._tag === "RunCreated" ? JSON.stringify({ ...eventOf(record), seed }) : record
      return store.append({ ...request, records: request.records.map(reseed) })
    }
  })

export const drawsFromWholeSeed = rule("Random draws from all of a seed of 128 bits or more", function* (cluster) {
  const node = yield* cluster.start({ workflows: [Drawing] })
  yield* node.engine.submit(Drawing, null, { runId: "r" })
  const [created] = yield* node.history("r")
  assert(created?._tag === "RunCreated")
  // One UUID has 32 digits, and six of its bits are fixed.
  assert(created.seed.replaceAll("-", "").length > 32, `The seed ${created.seed} is too short`)

  const drawn = yield* Effect.forEach(SEEDS, (seed) =>
    Effect.gen(function* () {
      const { engine } = yield* cluster.start({ workflows: [Drawing], through: seedingWith(seed) })
      const { workflowRunId } = yield* engine.submit(Drawing, null, { detach: true })
      return outputOf(yield* node.engine.resume(workflowRunId))
    })
  )
  assert.equal(new Set(drawn).size, SEEDS.length, `Runs with different seeds drew ${drawn.join(", ")}`)
})

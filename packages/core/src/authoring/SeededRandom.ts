/** The `Random` of workflow code. Recorded runs depend on what it draws, which must never change. */
import * as Chunk from "effect/Chunk"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import { sha256 } from "../Hashes.ts"
import type { RunState } from "../kernel/log/RunState.ts"

/** Each draw hashes the whole seed with a counter. Runs without `rules` drew from `Random.make`, which keeps 32 bits. */
export const seededRandom = ({ seed, rules }: RunState["created"]): Random.Random => {
  if (rules === undefined) return Random.make(seed)
  let draws = 0
  const fraction = () => Number(BigInt(`0x${sha256(`${seed}:${draws++}`).slice(0, 14)}`) >> 3n) / 2 ** 53
  const below = (bound: number) => Math.floor(fraction() * bound)
  return {
    [Random.RandomTypeId]: Random.RandomTypeId,
    next: Effect.sync(fraction),
    nextBoolean: Effect.sync(() => fraction() >= 0.5),
    nextInt: Effect.sync(() => below(Number.MAX_SAFE_INTEGER)),
    nextRange: (min, max) => Effect.sync(() => min + fraction() * (max - min)),
    nextIntBetween: (min, max) => Effect.sync(() => min + below(max - min)),
    shuffle: (elements) =>
      Effect.sync(() => {
        const ranked = Array.from(elements, (element) => ({ element, rank: fraction() }))
        return Chunk.unsafeFromArray(ranked.sort((a, b) => a.rank - b.rank).map(({ element }) => element))
      })
  }
}

import { afterEach, expect, it } from "vitest"
import { simulate } from "./Simulation.ts"
import { WARMTH } from "./Years.ts"

const seeds = Array.from({ length: 40 }, (_, seed) => seed)

// A simulation never yields, and the test runner needs its turn.
afterEach(() => new Promise(setImmediate))

it.each(seeds)("keeps every guarantee (pnpm simulate --seed %i)", (seed) => {
  const { violations, counts } = simulate(seed)
  expect(violations).toEqual([])
  expect(counts.effects).toBeGreaterThan(0)
})

it.each(Object.keys(WARMTH))("takes the same signals through the same changes with warm runs %s", (warmth) => {
  const hasAllChanges = (seed) => {
    const { violations, counts } = simulate(seed, undefined, warmth)
    expect(violations).toEqual([])
    return Math.min(counts.lives, counts.continuations, counts.patches, counts.upgrades) > 0
  }
  expect(seeds.slice(2).some(hasAllChanges)).toBe(true)
})

it("gives the same logs for the same seed", () => {
  const logsOf = (seed) =>
    JSON.stringify([...simulate(seed).logs], (key, value) => (key === "stack" ? undefined : value))
  expect(logsOf(7)).toBe(logsOf(7))
  expect(logsOf(7)).not.toBe(logsOf(8))
})

it.each([
  ["no fencing", /^(one owner|a cancel wins)/],
  ["a forgotten reset", /^a completed step's chunks/],
  ["a lost wake-up", /^(every run ends|a stopped run ends)/],
  ["a misfiled label", /^a label finds its runs/],
  ["a permit that is not returned", /^(no permit leaks|every run ends)/],
  ["a continuation that forgets its signals", /^each signal is taken once/],
  ["a skipped cascade", /^(stopping reaches every descendant|a stopped run ends)/]
])("finds a planted bug: %s", (bug, rule) => {
  expect(seeds.find((seed) => simulate(seed, bug).violations.some((violation) => rule.test(violation)))).toBeDefined()
})

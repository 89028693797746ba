/** Turns a suite's rules into tests of the user's test runner. */
import * as Effect from "effect/Effect"
import * as nodeTest from "node:test"
import { runRule, type SetUp, type Suite } from "./Suite.ts"

export interface TestRunner {
  readonly describe: (name: string, body: () => void) => unknown
  readonly it: (name: string, body: () => Promise<void>) => unknown
}

export interface SuiteOptions {
  /** The title of the group of tests. */
  readonly name?: string | undefined
  /** Vitest when that is running, else `node:test`. For another runner, pass its `{ describe, it }`. */
  readonly runner?: TestRunner | undefined
  /** How long one rule may take, with its set-up. Default 100,000. */
  readonly timeoutMs?: number | undefined
}

// Vitest throws if it is imported outside its own workers, and this package is also used from plain scripts.
const vitest = "__vitest_worker__" in globalThis ? await import("vitest") : undefined

// A timeout of 0 turns Vitest's off, and leaves the rule's own.
const defaultRunner: TestRunner = vitest
  ? { describe: vitest.describe, it: (name, body) => vitest.it(name, body, 0) }
  : nodeTest

export const register = <Subject>(suite: Suite<Subject>, setUp: SetUp<Subject>, options: SuiteOptions = {}): void => {
  const { describe, it } = options.runner ?? defaultRunner
  describe(options.name ?? suite.name, () => {
    for (const rule of suite.rules) {
      it(rule.name, async () => {
        const verdict = await Effect.runPromise(runRule(rule, setUp, options.timeoutMs))
        if (verdict._tag !== "Passed") throw verdict.error
      })
    }
  })
}

/** What the rules about many runs share. */
import { type RunFilter, Step } from "@runfold/core"
import * as Effect from "effect/Effect"
import assert from "node:assert/strict"
import type { Node } from "./Cluster.ts"
import { Calls, Refused, workflow } from "./Fixtures.ts"

/** The runs that a filter selects, from every page. */
export const idsOf = ({ query }: Node, filter: RunFilter): Effect.Effect<Array<string>, unknown> =>
  Effect.gen(function* () {
    const ids: Array<string> = []
    for (let page = yield* query.list(filter); ; page = yield* query.list({ ...filter, after: page.next })) {
      ids.push(...page.runs.map(({ runId }) => runId))
      if (page.next === undefined) return ids
      assert.equal(page.runs.length, filter.limit ?? 100, "Only the last page is short")
    }
  })

interface Mendable {
  readonly state: { isMended: boolean }
  readonly calls: Calls
  readonly Flaky: ReturnType<typeof workflow>
  readonly workflows: ReadonlyArray<ReturnType<typeof workflow>>
}

/** Workflows whose step `flaky` fails until `state.isMended`. */
export const mendable = (): Mendable => {
  const state = { isMended: false }
  const calls = new Calls()
  const flaky = Effect.suspend(() => (state.isMended ? calls.note("mended") : new Refused({ why: "broken" })))
  const Flaky = workflow("flaky", () =>
    Effect.zipRight(calls.step("first"), Step.run("flaky", flaky, { error: Refused }))
  )
  const Tolerant = workflow("tolerant", () =>
    Effect.orElseSucceed(Step.child("item", Flaky, null), () => "went on without it")
  )
  return { state, calls, Flaky, workflows: [Flaky, Tolerant] }
}

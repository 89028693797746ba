/** Engines that misjudge a body with nested waits, or give workflow code too little chance. */
import * as Effect from "effect/Effect"
import { eventOf } from "../../rig/Link.ts"
import * as Bodies from "../rules/Bodies.ts"
import * as Chance from "../rules/Chance.ts"
import { misreads, mutant } from "./Mutation.ts"

export const inTheRunner = [
  mutant("any nested wait lets go of the run", [Bodies.workKeepsTheTurn], () => {
    const waits = Effect.unsafeMakeLatch()
    const isNestedWait = (record: string) => eventOf(record)._tag === "StepWaiting" && "parent" in eventOf(record)
    return {
      store: (store) => ({
        append: (request) => Effect.tap(store.append(request), () => request.records.some(isNestedWait) && waits.open)
      }),
      engine: ({ engine }) => ({
        submit: (workflow, input, options) =>
          Effect.flatMap(engine.submit(workflow, input, { ...options, detach: true }), ({ workflowRunId }) => {
            const turn = engine.resume(workflowRunId)
            return Effect.zipRight(Effect.raceFirst(turn, waits.await), turn)
          })
      })
    }
  }),
  mutant("a nested wait keeps its caller waiting", [Bodies.joinedWaitPauses], {
    engine: ({ engine }) => ({
      submit: (workflow, input, options) =>
        Effect.tap(
          engine.submit(workflow, input, options),
          (result) => "paused" in result && result.pending.some(({ stepId }) => stepId.includes("/")) && Effect.never
        )
    })
  }),
  mutant(
    "a new run draws from 32 bits",
    [Chance.drawsFromWholeSeed],
    misreads(({ _tag }) => _tag === "RunCreated" && { rules: undefined })
  ),
  mutant("a seed is made of short ids", [Chance.drawsFromWholeSeed], {
    host: { uuid: () => crypto.randomUUID().slice(0, 8) }
  })
]

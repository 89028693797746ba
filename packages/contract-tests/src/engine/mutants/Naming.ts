/** Engines that go wrong where a workflow's code is in another process. */
import * as Effect from "effect/Effect"
import * as Naming from "../rules/Naming.ts"
import { misreads, mutant } from "./Mutation.ts"

export const naming = [
  mutant("a name means only what this engine has", [Naming.namesReachOtherWorkers], {
    store: (store) => ({
      append: (request) => (request.streamId.startsWith("workflow/") ? Effect.succeed(1) : store.append(request))
    })
  }),
  mutant(
    "an input that no schema has seen is stored in the clear",
    [Naming.unseenInputsAreCheckedAndSealed],
    misreads((event) => "secretInput" in event && { secretInput: false })
  ),
  mutant("only the answer itself, and no copy, is typed", [Naming.copiedAnswersKeepTheirType], () => {
    const answers = new WeakSet<object>()
    return {
      engine: ({ engine }) => ({
        submit: (...args) => Effect.tap(engine.submit(...args), (answer) => answers.add(answer))
      }),
      query: ({ query }) => ({
        result: (run) => {
          const given: { readonly workflowRunId?: string } = Object(run)
          return query.result(answers.has(given) ? run : (given.workflowRunId ?? run))
        }
      })
    }
  })
]

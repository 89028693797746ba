/** Engines that hit the wrong run, run the wrong code, or let a secret out. */
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Repairing from "../rules/Repairing.ts"
import * as Secrets from "../rules/Secrets.ts"
import * as Submitting from "../rules/Submitting.ts"
import { misreads, mutant } from "./Mutation.ts"

const ONE_KEY = [Buffer.alloc(32).toString("base64")]

export const unsafe = [
  mutant("submit joins a run whatever its input", [Submitting.otherInputConflicts], {
    engine: ({ engine }) => ({
      submit: (workflow, input, options) => engine.submit(workflow, input, { ...options, ifExists: "join" })
    })
  }),
  mutant("the code that was submitted last wins", [Submitting.codeIsNeverReplaced], { settings: { workflows: [] } }),
  mutant("every fork takes over", [Repairing.forkLeavesCopiedSteps], {
    control: ({ control }) => ({ fork: (runId, options) => control.fork(runId, { ...options, takeOver: true }) })
  }),
  mutant(
    "a fork undoes a copied step by its own key",
    [Repairing.forkLeavesCopiedSteps],
    misreads(({ _tag }) => _tag === "RunForked" && { fromNonce: undefined })
  ),
  mutant("terminate passes over a failed run", [Repairing.terminateEndsFailed], {
    control: ({ control, query }) => ({
      terminate: (runId, reason) =>
        Effect.flatMap(query.get(runId), ({ status }) =>
          status === "failed" ? Effect.succeed({ terminated: false }) : control.terminate(runId, reason)
        )
    })
  }),
  mutant("a signal's secret is stored in the clear", [Secrets.secretsAreSealed], {
    control: ({ control }) => ({
      signal: (runId, signal, payload, options) =>
        Redacted.isRedacted(payload)
          ? control.signal(runId, (signal as unknown as { name: string }).name, Redacted.value(payload), options)
          : control.signal(runId, signal, payload, options)
    })
  }),
  mutant("every engine has one built-in key", [Secrets.noKeyNoSecret, Secrets.keylessLeavesRun], {
    settings: { secretKeys: ONE_KEY }
  })
]

/** What `loop` and `loop_group` share: the iterations, their end conditions, and the gate between them. */
import * as Either from "effect/Either"
import type { Node, Repetition } from "../compile/Model.ts"
import { asText, type Data, isObject } from "../format/Data.ts"
import { APPROVE_OR_REJECT, commentOf, rejection } from "./Approval.ts"
import { untilBash } from "./ProcessNodes.ts"
import { text } from "./Evaluate.ts"
import type { Results, Scope } from "./Scope.ts"
import { beside, failure, type Site, type Steps, type Verdict, verdictOf, within } from "./Steps.ts"
import type { Task } from "./Tasks.ts"
import { signals, withoutSignals } from "./Until.ts"

export interface Iteration {
  readonly verdict: Verdict
  /** Of a group's body. */
  readonly results: Results
  /** The steps that it consists of. */
  readonly stepIds: ReadonlyArray<string>
}

const isMet = ({ until, untilField }: Repetition, output: Data, { rules }: Scope): boolean =>
  (until !== undefined && signals(asText(output), until, rules)) ||
  (untilField !== undefined && isObject(output) && output[untilField] === true)

export function* repeat(
  steps: Steps,
  site: Site,
  { key }: Node,
  loop: Repetition,
  outer: Scope,
  iterate: (site: Site, scope: Scope) => Task<Iteration>
): Task<Verdict> {
  const { state, tasks, workspace, resumption } = steps
  const { gate, untilBash: shell, maxIterations } = loop
  let before: { output: string; comment: string; results?: Results } = { output: "", comment: "" }
  let mayRepeatLast = !workspace.journal.dry
  for (let iteration = 1; ;) {
    const here = within(site, String(iteration), { iteration })
    const [untilSite, gateSite] = [beside(here, "until"), beside(here, "gate")]
    const variables = { ...outer.variables, ...(gate && { LOOP_USER_INPUT: before.comment }) }
    const withPrevious = { ...variables, LOOP_PREV_OUTPUT: before.output }
    const scope = { ...outer, outer, previous: before.results, results: new Map() }
    const { verdict, results, stepIds } = yield* iterate(here, {
      ...scope,
      variables: key.kind === "loop" ? withPrevious : variables
    })
    if (Either.isLeft(verdict)) return verdict
    const output = typeof verdict.right === "string" ? withoutSignals(verdict.right, loop.until) : verdict.right
    const after: Scope = {
      ...scope,
      variables: withPrevious,
      results: new Map(results).set(key, { status: "completed", output })
    }

    let met = isMet(loop, outer.secrets.reveal(verdict.right), outer)
    if (!met && shell) {
      const checked = verdictOf(yield* steps.work(untilSite, (step) => untilBash(workspace, step, shell, after)))
      if (Either.isLeft(checked)) return checked
      met = checked.right === true
    }

    const isLast = iteration === maxIterations
    let comment = ""
    if (gate && (met ? iteration === 1 && !gate.signalCompletes : !isLast)) {
      const message = text(gate.message, after)
      if (Either.isLeft(message)) return failure(message.left.message)
      const question = { nodeId: key.id, message: message.right, decisions: APPROVE_OR_REJECT }
      const answer = yield* steps.ask(gateSite, question, true)
      if (answer.decision === "reject") return yield* tasks.cancel(rejection(site, answer))
      comment = commentOf(answer)
    }
    if (met && comment === "") return Either.right(output)

    if (!isLast) {
      before = { output: asText(output), comment, results }
      iteration++
      continue
    }
    // A resume of an exhausted loop tries its last iteration again. Replaying it would only fail the same way.
    const parts = [...stepIds, untilSite.stepId, gateSite.stepId]
    if (!mayRepeatLast || !parts.flatMap((stepId) => state.steps.get(stepId) ?? []).every(resumption.reconsiders)) {
      return failure(`The loop did not end within max_iterations (${maxIterations})`)
    }
    mayRepeatLast = false
    yield* tasks.forget(parts)
  }
}

/** What `loop` and `loop_group` share: the iterations, their end conditions, and the gate between them. */
import * as Either from "effect/Either"
import type { Node, Repetition } from "../compile/Model.ts"
import { asText, type Data, isObject } from "../format/Data.ts"
import { APPROVE_OR_REJECT, commentOf, rejection } from "./Approval.ts"
import { untilBash } from "./ProcessNodes.ts"
import { text } from "./Evaluate.ts"
import type { Results, Scope } from "./Scope.ts"
import {
  companionStep,
  failure,
  type StepIdentity,
  type Steps,
  type NodeOutcome,
  outcomeOf,
  nestedStep
} from "./Steps.ts"
import type { Task } from "./Tasks.ts"
import { hasEndWord, withoutEndWords } from "./UntilWord.ts"

export interface Iteration {
  readonly outcome: NodeOutcome
  /** Of a group's body. */
  readonly results: Results
  /** The steps that it consists of. */
  readonly stepIds: ReadonlyArray<string>
}

const isMet = ({ until, untilField }: Repetition, output: Data, { rules }: Scope): boolean =>
  (until !== undefined && hasEndWord(asText(output), until, rules)) ||
  (untilField !== undefined && isObject(output) && output[untilField] === true)

export function* repeat(
  steps: Steps,
  identity: StepIdentity,
  { key }: Node,
  loop: Repetition,
  outer: Scope,
  iterate: (identity: StepIdentity, scope: Scope) => Task<Iteration>
): Task<NodeOutcome> {
  const { state, tasks, workspace, resumption } = steps
  const { gate, untilBash: shell, maxIterations } = loop
  let before: { output: string; comment: string; results?: Results } = { output: "", comment: "" }
  let mayRepeatLast = !workspace.journal.dry
  for (let iteration = 1; ;) {
    const here = nestedStep(identity, String(iteration), { iteration })
    const [untilStep, gateStep] = [companionStep(here, "until"), companionStep(here, "gate")]
    const variables = { ...outer.variables, ...(gate && { LOOP_USER_INPUT: before.comment }) }
    const withPrevious = { ...variables, LOOP_PREV_OUTPUT: before.output }
    const scope = { ...outer, outer, previous: before.results, results: new Map() }
    const { outcome, results, stepIds } = yield* iterate(here, {
      ...scope,
      variables: key.kind === "loop" ? withPrevious : variables
    })
    if (Either.isLeft(outcome)) return outcome
    const output = typeof outcome.right === "string" ? withoutEndWords(outcome.right, loop.until) : outcome.right
    const after: Scope = {
      ...scope,
      variables: withPrevious,
      results: new Map(results).set(key, { status: "completed", output })
    }

    let met = isMet(loop, outer.secrets.reveal(outcome.right), outer)
    if (!met && shell) {
      const checked = outcomeOf(yield* steps.work(untilStep, (step) => untilBash(workspace, step, shell, after)))
      if (Either.isLeft(checked)) return checked
      met = checked.right === true
    }

    const isLast = iteration === maxIterations
    let comment = ""
    if (gate && (met ? iteration === 1 && !gate.signalCompletes : !isLast)) {
      const message = text(gate.message, after)
      if (Either.isLeft(message)) return failure(message.left.message)
      const question = { nodeId: key.id, message: message.right, decisions: APPROVE_OR_REJECT }
      const answer = yield* steps.askPerson(gateStep, question, true)
      if (answer.decision === "reject") return yield* tasks.cancel(rejection(identity, answer))
      comment = commentOf(answer)
    }
    if (met && comment === "") return Either.right(output)

    if (!isLast) {
      before = { output: asText(output), comment, results }
      iteration++
      continue
    }
    // A resume of an exhausted loop tries its last iteration again. Replaying it would only fail the same way.
    const parts = [...stepIds, untilStep.stepId, gateStep.stepId]
    if (!mayRepeatLast || !parts.flatMap((stepId) => state.steps.get(stepId) ?? []).every(resumption.reconsiders)) {
      return failure(`The loop did not end within max_iterations (${maxIterations})`)
    }
    mayRepeatLast = false
    yield* tasks.forget(parts)
  }
}

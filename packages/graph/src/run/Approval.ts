/** The `approval` node. Each asking is a step inside it, numbered from 1. */
import * as Either from "effect/Either"
import type { ActionOf } from "../compile/Model.ts"
import type { Answer, Question } from "../format/Gate.ts"
import { askAgent } from "./Agent.ts"
import { text } from "./Evaluate.ts"
import type { Scope } from "./Scope.ts"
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

const REJECT = { id: "reject", label: "Reject" }
export const APPROVE_OR_REJECT: Question["decisions"] = [{ id: "approve", label: "Approve" }, REJECT]

export const commentOf = ({ text = "" }: Answer): string => (text.trim() === "" ? "" : text)

export const rejection = ({ nodeName }: StepIdentity, answer: Answer): string =>
  `Rejected at ${JSON.stringify(nodeName)}${commentOf(answer) && `: ${answer.text}`}`

export function* approval(
  steps: Steps,
  identity: StepIdentity,
  action: ActionOf<"approval">,
  scope: Scope
): Task<NodeOutcome> {
  const { decisions: declared, onReject } = action
  const message = text(action.message, scope)
  if (Either.isLeft(message)) return failure(message.left.message)
  const isDeclared = (decision: string) => declared?.some(({ id }) => id === decision) === true
  const decisions = declared ? [...declared, ...(isDeclared("reject") ? [] : [REJECT])] : APPROVE_OR_REJECT
  for (let round = 1; ; round++) {
    const asking = nestedStep(identity, String(round), { iteration: round })
    const reworker = onReject && round < onReject.maxRejections ? onReject.agent : undefined
    const question = { nodeId: identity.nodeId, message: message.right, decisions }
    const answer = yield* steps.askPerson(asking, question, reworker === undefined && !isDeclared("reject"))
    const { decision } = answer
    if (isDeclared(decision)) return Either.right({ decision, text: answer.text ?? "" })
    if (decision === "approve") return Either.right(action.captures ? commentOf(answer) || "Approved" : "")
    if (reworker === undefined) return yield* steps.tasks.cancel(rejection(identity, answer))
    const nodeId = `${identity.nodeId}:on_reject`
    const reviewed = { ...scope, variables: { ...scope.variables, REJECTION_REASON: commentOf(answer) } }
    const rework = yield* askAgent(steps, { ...companionStep(asking, "on_reject"), nodeId }, reworker, reviewed)
    if (rework.status === "failed") return outcomeOf(rework)
  }
}

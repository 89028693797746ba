/** The `approval` node. Each asking is a step inside it, numbered from 1. */
import * as Either from "effect/Either"
import type { ActionOf } from "../compile/Model.ts"
import type { Answer, Question } from "../format/Gate.ts"
import { ask } from "./Agent.ts"
import { text } from "./Evaluate.ts"
import type { Scope } from "./Scope.ts"
import { beside, failure, type Site, type Steps, type Verdict, verdictOf, within } from "./Steps.ts"
import type { Task } from "./Tasks.ts"

const REJECT = { id: "reject", label: "Reject" }
export const APPROVE_OR_REJECT: Question["decisions"] = [{ id: "approve", label: "Approve" }, REJECT]

export const commentOf = ({ text = "" }: Answer): string => (text.trim() === "" ? "" : text)

export const rejection = ({ nodeName }: Site, answer: Answer): string =>
  `Rejected at ${JSON.stringify(nodeName)}${commentOf(answer) && `: ${answer.text}`}`

export function* approval(steps: Steps, site: Site, action: ActionOf<"approval">, scope: Scope): Task<Verdict> {
  const { decisions: declared, onReject } = action
  const message = text(action.message, scope)
  if (Either.isLeft(message)) return failure(message.left.message)
  const isDeclared = (decision: string) => declared?.some(({ id }) => id === decision) === true
  const decisions = declared ? [...declared, ...(isDeclared("reject") ? [] : [REJECT])] : APPROVE_OR_REJECT
  for (let round = 1; ; round++) {
    const asking = within(site, String(round), { iteration: round })
    const remedy = onReject && round < onReject.maxRejections ? onReject.agent : undefined
    const question = { nodeId: site.nodeId, message: message.right, decisions }
    const answer = yield* steps.ask(asking, question, remedy === undefined && !isDeclared("reject"))
    const { decision } = answer
    if (isDeclared(decision)) return Either.right({ decision, text: answer.text ?? "" })
    if (decision === "approve") return Either.right(action.captures ? commentOf(answer) || "Approved" : "")
    if (remedy === undefined) return yield* steps.tasks.cancel(rejection(site, answer))
    const nodeId = `${site.nodeId}:on_reject`
    const reviewed = { ...scope, variables: { ...scope.variables, REJECTION_REASON: commentOf(answer) } }
    const rework = yield* steps.work(
      { ...beside(asking, "on_reject"), nodeId },
      (step) => ask(steps.workspace, step, nodeId, remedy, reviewed),
      remedy.retry
    )
    if (rework.status === "failed") return verdictOf(rework)
  }
}

/** How a gate is stored: a wait for one signal, whose key names the question. */
import * as Schema from "effect/Schema"

export const GATE_SIGNAL = "runfold/gate"

export const Question = Schema.Struct({
  nodeId: Schema.String,
  message: Schema.String,
  decisions: Schema.Array(Schema.Struct({ id: Schema.String, label: Schema.String }))
})
export type Question = typeof Question.Type

export const Answer = Schema.Struct({ decision: Schema.String, text: Schema.optional(Schema.String) })
export type Answer = typeof Answer.Type

/** Why the question does not take this decision. */
export const refusal = ({ nodeId, decisions }: Question, decision: string): string | undefined =>
  decisions.some(({ id }) => id === decision)
    ? undefined
    : `Gate ${JSON.stringify(nodeId)} has no decision ${JSON.stringify(decision)}. Choose from ${decisions.map(({ id }) => id).join(", ")}`

/**
 * A run is decided anew from its log in every turn, so it keeps for life the rules under which it was created.
 *
 * Under rules 1, numbers in JSON are rounded, `null` is a value, a condition compares anything as text, a loop also ends
 * on its word at the end of a sentence, every failure of `until_bash` means "not yet", and a gate takes no note of what
 * precedes it. There are no worktrees and no conversations, a node inherits its model from any provider, and a reply that
 * does not fit is not asked for again.
 */
import { type Json, type RunState, Value } from "@runfold/core"
import { type Data, fromStored } from "../format/Data.ts"

export type Rules = 1 | 2

export const rulesOf = ({ created }: RunState): Rules => (created.rules === undefined ? 1 : 2)

export const readStored = (stored: Json, rules: Rules): Data =>
  rules === 1 ? (Value.decode(stored) as Json) : fromStored(stored)

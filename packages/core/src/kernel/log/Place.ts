/** Gives drafts their position and turn. */
import type { Draft } from "../run/Decide.ts"
import type { RunEvent } from "./Event.ts"

export const turnAfter = (turn: number, draft: Draft): number => (draft._tag === "TurnStarted" ? turn + 1 : turn)

/** Makes the draft itself an event: a copy of each would cost a commit as much as its JSON does. */
export const place = (draft: Draft, position: number, turn: number): RunEvent => {
  const event = draft as Draft & { turn: number; position: number }
  event.turn = turn
  event.position = position
  return event
}

export const placeEvents = (drafts: ReadonlyArray<Draft>, position: number, turn: number): Array<RunEvent> =>
  drafts.map((draft) => place({ ...draft }, ++position, (turn = turnAfter(turn, draft))))

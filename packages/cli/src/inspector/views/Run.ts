/** What the head of a run's page says. */
import type { RunState } from "@runfold/core"
import { GraphRunner } from "@runfold/graph"
import type { NotUndone } from "../../views/Undoing.ts"
import type { Snapshot } from "../LogCache.ts"
import type { Run, ErrorText } from "../Protocol.ts"
import { axisOf } from "./Axis.ts"
import { eventLine, marksOf } from "./Events.ts"
import { line, paragraph, show, showError } from "./BoundedText.ts"
import { waitingOf } from "./Steps.ts"

const MAX_WAITING = 3
const MAX_NOT_UNDONE = 10

const errorOf = ({ ending }: RunState): ErrorText | undefined => {
  if (ending === undefined || ending._tag === "RunCompleted") return undefined
  if (ending._tag === "RunFailed") return showError(ending.error, ending.position)
  const name = ending._tag === "RunCancelled" ? "Cancelled" : "Terminated"
  return { name, message: paragraph(ending.reason ?? "No reason was given"), causes: [] }
}

/** Waits for a signal, which a person can end, and after them the other waits of a paused run. */
const waitingSteps = (state: RunState) =>
  [...(state.ending ? [] : state.openSteps)]
    .flatMap((stepId) => state.steps.get(stepId) ?? [])
    .filter(({ wait }) => wait?.kind === "signal" || (state.status === "paused" && wait && wait.kind !== "nested"))
    .sort((a, b) => Number(b.wait?.kind === "signal") - Number(a.wait?.kind === "signal"))

/** The time up to which a snapshot's open steps have lasted. */
export const timeOf = ({ log, event, state }: Snapshot, now: number): number =>
  event === log.event() && !state.ending ? Math.max(now, event.at) : event.at

export const runView = (snapshot: Snapshot, notUndone: ReadonlyArray<NotUndone>, now: number): Run => {
  const { log, event, state } = snapshot
  const { created, ending, owner } = state
  const fork = log.events.findLast((event) => event._tag === "RunForked")
  const waiting = waitingSteps(state)
  return {
    runId: created.runId,
    workflow: created.workflow,
    version: created.version,
    runner: created.runner,
    hasGraph: created.runner === GraphRunner.kind,
    status: state.status,
    held: state.held,
    cancelling: state.cancel !== undefined && !ending,
    compensated: state.compensation !== undefined,
    epoch: state.epoch,
    turn: state.turn,
    owner: owner && line(`Process ${owner.pid} on ${owner.host}`),
    parentRunId: created.parent?.runId,
    forkedFrom: fork && { runId: fork.fromRunId, position: fork.fromPosition },
    transcriptPath: created.transcriptPath,
    createdAt: created.at,
    time: timeOf(snapshot, now),
    steps: state.steps.size,
    input: show(created.input, 1),
    output: ending?._tag === "RunCompleted" ? show(ending.output, ending.position) : undefined,
    error: errorOf(state),
    blame: ending?._tag === "RunFailed" ? ending.blame[0] : undefined,
    notUndone: notUndone.slice(0, MAX_NOT_UNDONE).map(({ stepId, why }) => ({ stepId, why: line(why) })),
    notUndoneTotal: notUndone.length,
    waiting: waiting.slice(0, MAX_WAITING).flatMap((step) => waitingOf(snapshot, step) ?? []),
    waitingTotal: waiting.length,
    event: eventLine(event),
    latest: log.events.length,
    marks: marksOf(log.events),
    axis: axisOf(log.events, now)
  }
}

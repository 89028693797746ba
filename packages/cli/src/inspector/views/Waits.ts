/** What a step waits for, and what a person can do about it. */
import { type RunState, runViewOf, type StepState, Value, type Wait } from "@runfold/core"
import { Gates } from "@runfold/graph"
import * as Predicate from "effect/Predicate"
import { fieldFirst } from "../../views/Errors.ts"
import { repliesBefore } from "../../views/Replies.ts"
import { unreadSignalFor } from "../../views/Unread.ts"
import type { Snapshot } from "../LogCache.ts"
import type { Gate, Waiting } from "../Protocol.ts"
import { line, paragraph } from "./BoundedText.ts"
import { waitNote } from "./Events.ts"
import { eventsOf } from "./Steps.ts"

type SignalWait = Extract<Wait, { kind: "signal" }>

const gateOf = (
  state: RunState,
  stepId: string,
  { kind, signal, key = "", payload = null }: SignalWait
): Gate | undefined => {
  const gate = Gates.fromPending(state.created.runId, { stepId, kind, signal, key, payload: Value.decode(payload) })
  if (gate === undefined) return undefined
  const replies = repliesBefore(runViewOf(state).steps, stepId).map(({ stepId, output }) => ({
    stepId,
    text: paragraph(typeof output === "string" ? output.trim() : JSON.stringify(output, null, 2))
  }))
  return { key: gate.key, message: paragraph(gate.message.trim()), replies, decisions: gate.decisions }
}

const signalWaitOf = (snapshot: Snapshot, step: StepState, wait: SignalWait): Partial<Waiting> => {
  const last = eventsOf(snapshot, step).at(-1)
  const gate = gateOf(snapshot.state, step.ref.stepId, wait)
  const unread = unreadSignalFor(snapshot.state, wait)
  const decision = gate && Predicate.hasProperty(unread?.payload, "decision") ? unread.payload.decision : undefined
  return {
    signal: wait.signal,
    key: wait.key,
    gate,
    rejected: last?._tag === "SignalRejected" ? paragraph(fieldFirst(last.error.message)) : undefined,
    signalId: `inspector/${last?.position}`,
    answered: unread && {
      position: unread.position,
      decision: Predicate.isString(decision) ? line(decision) : undefined
    }
  }
}

export const waitingOf = (snapshot: Snapshot, step: StepState): Waiting | undefined => {
  const { ref, wait } = step
  return (
    wait && {
      stepId: ref.stepId,
      name: line(ref.nodeName),
      note: waitNote(wait),
      dueAt: "dueAt" in wait ? wait.dueAt : undefined,
      childRunId: wait.kind === "child" ? wait.childRunId : undefined,
      quota: wait.kind === "quota" ? { name: wait.quota, key: wait.key } : undefined,
      ...(wait.kind === "signal" && signalWaitOf(snapshot, step, wait))
    }
  )
}

/** The quota that keeps a run from starting, which belongs to none of its steps. */
export const admissionWaits = ({ ending, permits }: RunState): Array<Waiting> =>
  [...(ending ? [] : permits.values())]
    .filter(({ forStep, isGranted, isVoid }) => forStep === undefined && !isGranted && !isVoid)
    .map(({ quota: { name, key } }) => ({
      stepId: "",
      name: "Not started yet",
      note: waitNote({ kind: "quota", quota: name, key }),
      quota: { name, key }
    }))

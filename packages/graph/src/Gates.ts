/** Finding the questions that a graph run waits on, and answering them. It needs the ports only, not the runner. */
import { type PendingOperation, type ReadError, RunControl, RunQuery, type SignalError } from "@runfold/core"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { Answer, GATE_SIGNAL, Question, refusal } from "./format/Gate.ts"

export interface Gate {
  /** The run that waits, which may be a descendant of the one that was asked about. */
  readonly runId: string
  readonly stepId: string
  readonly nodeId: string
  readonly message: string
  /** Always has `approve` and `reject`. */
  readonly decisions: ReadonlyArray<{ readonly id: string; readonly label: string }>
  /** Names this asking of the question, so that a late answer cannot answer the next. */
  readonly key: string
}

export class GateError extends Data.TaggedError("GateError")<{
  readonly reason: "none" | "ambiguous" | "decision" | "answered"
  readonly message: string
}> {}

/** The gate that a pending operation of this run stands for, if it is one. */
export const fromPending = (runId: string, { stepId, signal, key, payload }: PendingOperation): Gate | undefined =>
  signal === GATE_SIGNAL && key !== undefined && Schema.is(Question)(payload)
    ? { runId, stepId, key, ...payload }
    : undefined

/** The open gates of a run and of its descendants. */
export const list = (runId: string): Effect.Effect<ReadonlyArray<Gate>, ReadError, RunQuery> =>
  Effect.gen(function* () {
    const { pending } = yield* (yield* RunQuery).get(runId)
    const gates: Array<Gate> = []
    for (const operation of pending) {
      const gate = fromPending(runId, operation)
      if (gate) gates.push(gate)
      else if (operation.childRunId !== undefined) {
        // A child is recorded before it exists.
        gates.push(...(yield* Effect.catchTag(list(operation.childRunId), "RunNotFound", () => Effect.succeed([]))))
      }
    }
    return gates
  })

/** The one open gate of a run and its descendants, or the one whose node id or step id is `node`. */
export const find = (runId: string, node?: string): Effect.Effect<Gate, GateError | ReadError, RunQuery> =>
  Effect.flatMap(list(runId), (open) => {
    const isNamed = ({ nodeId, stepId }: Gate) => nodeId === node || stepId === node
    const matches = node === undefined ? open : open.filter(isNamed)
    const [gate] = matches
    if (gate && matches.length === 1) return Effect.succeed(gate)
    const run = `Run ${JSON.stringify(runId)}`
    const names = (gates: ReadonlyArray<Gate>) =>
      gates.map((each) => `${each.nodeId} (step ${each.stepId} of run ${each.runId})`).join(", ")
    if (gate) {
      const message = `${run} waits at ${matches.length} gates. Name the node or the run of one: ${names(matches)}`
      return new GateError({ reason: "ambiguous", message })
    }
    const others = open.length === 0 ? "" : ` ${JSON.stringify(node)}, but at ${names(open)}`
    return new GateError({ reason: "none", message: `${run} waits at no gate${others}` })
  })

/**
 * Records the answer, whose `decision` is `approve`, `reject` or another that the gate declares. The first answer stands:
 * the same one again is no error, another is. The run goes on under its owner, a worker, or `resume(gate.runId)`.
 */
export const answer = (
  gate: Gate,
  { decision, text = "" }: { readonly decision: string; readonly text?: string | undefined }
): Effect.Effect<void, GateError | SignalError, RunControl | RunQuery> =>
  Effect.gen(function* () {
    const refused = refusal(gate, decision)
    if (refused !== undefined) return yield* new GateError({ reason: "decision", message: refused })
    const id = `${GATE_SIGNAL}/${gate.key}`
    yield* (yield* RunControl).signal(gate.runId, GATE_SIGNAL, { decision, text }, { id, key: gate.key })
    const standing = yield* (yield* RunQuery).history(gate.runId).pipe(
      Stream.filterMap((event) =>
        event._tag === "SignalReceived" && event.id === id
          ? Schema.decodeUnknownOption(Answer)(event.payload)
          : Option.none()
      ),
      Stream.runHead
    )
    if (Option.exists(standing, (first) => first.decision !== decision || first.text !== text)) {
      const first = JSON.stringify(Option.getOrThrow(standing).decision)
      const message = `Gate ${JSON.stringify(gate.nodeId)} has already been answered with ${first}`
      yield* new GateError({ reason: "answered", message })
    }
  })

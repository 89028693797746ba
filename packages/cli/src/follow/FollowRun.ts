/** Follows a run: shows it, gives it turns, asks at its gates, and cancels it on a signal unless another process has it. */
import { RunQuery, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import * as Stream from "effect/Stream"
import type { CommandError } from "../Failure.ts"
import { ExitCode } from "../program/ExitCode.ts"
import { Signals } from "../Signals.ts"
import { Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"
import { loadGraph } from "../wiring/Engine.ts"
import { allowCommits, blockCommits } from "../wiring/CommitBarrier.ts"
import { silentFor } from "../wiring/StoreSilence.ts"
import { type Display, display, type Positions } from "./Display.ts"
import { type LocalWorker, makeLocalWorker } from "./LocalWorker.ts"
import { type Subscription, subscribe, retryingOutages } from "./Subscription.ts"
import { ask, isUnanswered, openGates } from "./Gates.ts"
import { report } from "./Report.ts"
import { ownerLabel, ownership } from "./Owners.ts"
import { isAtRest, runsToCancel } from "./TurnPlan.ts"
import { RunTree } from "./RunTree.ts"

/** What a command does to a run before it follows it, such as a submit, a resume or an evict. */
export interface RunAction {
  /** The run that `start` acts on, and its position before that: 0 if it is yet to be created. */
  readonly runId: string
  readonly position: number
  /** The run that is shown, and whose status gives the exit code: that one or an ancestor. */
  readonly topRunId: string
  readonly start: Effect.Effect<unknown, CommandError>
  /** The tree as it was before the command, which plain lines then leave out. */
  readonly before?: Positions | undefined
}

export const positionsIn = (topRunId: string) =>
  Effect.flatMap(RunQuery, (query) =>
    Stream.runFold(query.events(topRunId, { follow: false }), new Map<string, number>(), (ends, { event, runId }) =>
      ends.set(runId, event.position)
    )
  )

/** The first event that the action wrote. It fails until there is one, and so far there is nothing to show or to cancel. */
const firstEvent = ({ position, runId }: RunAction) =>
  Effect.flatten(Effect.flatMap(RunQuery, (query) => Stream.runHead(query.history(runId, { after: position }))))

/**
 * Blocks commits from the moment of the signal, since nodes run, and die of it, before the command is ready to cancel. An
 * action that has yet to write must be let through, or there would never be a run to cancel.
 */
const blockCommitsOnSignal = (action: RunAction, signal: Effect.Effect<unknown>) =>
  Effect.catchAll(Effect.all([signal, blockCommits, firstEvent(action)]), () => allowCommits)

/** Asks at each gate in turn, until the user leaves. A question is withdrawn when it is answered from elsewhere. */
const askAtGates = (tree: RunTree, subscription: Subscription, screen: Display) =>
  Effect.gen(function* () {
    const printer = yield* Output
    while (true) {
      if (isAtRest(tree)) yield* subscription.catchUp
      const seen = tree.runEventCount
      const next = isAtRest(tree) ? (yield* openGates(tree)).find(isUnanswered) : undefined
      if (next === undefined) {
        yield* subscription.changes.until(() => tree.runEventCount !== seen)
        continue
      }
      const withdrawn = Effect.as(
        subscription.changes.until(() => !isUnanswered(next)),
        "withdrawn" as const
      )
      const reply = yield* Effect.scoped(Effect.zipRight(screen.suspend, Effect.raceFirst(ask(next), withdrawn)))
      if (reply === "withdrawn") continue
      if (Option.isNone(reply)) return
      const { Gates } = yield* loadGraph
      yield* Effect.catchAll(retryingOutages(Gates.answer(next.gate, reply.value)), ({ message }) =>
        Effect.sync(() => printer.warn(Text.block(message)))
      )
    }
  })

const continueUntilSettled = (tree: RunTree, subscription: Subscription, worker: LocalWorker, screen: Display) =>
  Effect.gen(function* () {
    const printer = yield* Output
    const settled = worker.until((plan) => plan.settled)
    if (!process.stdin.isTTY || !printer.progress.stream.isTTY) return yield* settled
    const settledWithNoGate = Effect.gen(function* () {
      while (true) {
        yield* settled
        const seen = tree.runEventCount
        if (tree.top?.state.ending || (yield* openGates(tree)).length === 0) {
          if (tree.runEventCount === seen) return
        } else yield* worker.until(() => tree.runEventCount !== seen)
      }
    })
    yield* Effect.raceFirst(settledWithNoGate, askAtGates(tree, subscription, screen))
    yield* settled
  })

/** Yields the runs that are stopping, once each has its request in the log. */
const requestStop = (tree: RunTree, subscription: Subscription, signal: string) =>
  Effect.gen(function* () {
    const engine = yield* WorkflowEngine
    // The tree may be far behind: this process may have been suspended, and its run taken over.
    yield* subscription.catchUp
    const runs = runsToCancel(tree, yield* ownership)
    for (const { runId, state } of runs) {
      if (state.cancel) continue
      // Forked, since `cancel` goes on to finish a run that has no owner, and that waits until commits are allowed.
      const cancel = yield* Effect.forkScoped(retryingOutages(engine.cancel(runId, `Interrupted by ${signal}`)))
      const landed = subscription.changes.until(() => state.cancel !== undefined || state.ending !== undefined)
      yield* Effect.raceFirst(landed, Fiber.join(cancel))
    }
    return runs
  })

const cancelAndWait = (tree: RunTree, subscription: Subscription, worker: LocalWorker, signal: string) =>
  Effect.gen(function* () {
    yield* blockCommits
    const runs = yield* requestStop(tree, subscription, signal)
    yield* allowCommits
    if (runs.length === 0) return
    ;(yield* Output).note("Cancelling. Press Ctrl-C again to exit at once.")
    yield* subscription.catchUp
    const areSubRuns = runs[0] !== tree.top
    yield* worker.until((plan) => plan.settled || (areSubRuns && runs.every(({ state }) => state.ending)))
  })

const noteOtherOwner = (tree: RunTree) =>
  Effect.gen(function* () {
    const owner = tree.top?.state.owner
    if (owner === undefined || (yield* ownership)(owner) !== "alive") return
    ;(yield* Output).note(`${ownerLabel(owner)} is executing this run. Following it.`)
  })

/** Well within the time for which service managers wait before they kill. */
const STORE_PATIENCE_MS = 5000

/** Exits as a second signal would, since cancelling, releasing and closing would each wait for the store. */
const exitIfStoreIsSilent = ({ topRunId }: RunAction, signal: Effect.Effect<"SIGINT" | "SIGTERM" | "SIGHUP">) =>
  Effect.gen(function* () {
    const printer = yield* Output
    const received = yield* signal
    yield* silentFor(STORE_PATIENCE_MS)
    printer.warn(
      `The store does not answer, so run ${Text.quote(topRunId)} may still be open. Cancel or resume it later.`
    )
    yield* printer.err.lines([])
    return process.exit(ExitCode[received])
  })

/** Performs the action and follows its run as far as it goes. Yields the exit code. */
export const followRun = (action: RunAction) =>
  Effect.gen(function* () {
    const signal = yield* (yield* Signals).claim
    yield* Effect.forkDaemon(exitIfStoreIsSilent(action, signal))
    const tree = new RunTree(action.topRunId)
    yield* Effect.gen(function* () {
      const started = yield* Effect.forkScoped(action.start)
      const blocking = yield* Effect.forkScoped(blockCommitsOnSignal(action, signal))
      yield* Effect.gen(function* () {
        yield* Effect.raceFirst(Fiber.join(started), Effect.retry(firstEvent(action), Schedule.spaced("10 millis")))
        const screen = yield* display(tree, action.before)
        const subscription = yield* subscribe(tree, screen.onEvent)
        const worker = yield* makeLocalWorker(tree, subscription)
        yield* worker.track(action.runId, Fiber.join(started))
        const settled = continueUntilSettled(tree, subscription, worker, screen)
        const following = Effect.all([subscription.catchUp, noteOtherOwner(tree), settled])
        const received = yield* Effect.raceFirst(Effect.as(following, undefined), signal)
        if (received === undefined) return
        yield* Fiber.interrupt(blocking)
        yield* cancelAndWait(tree, subscription, worker, received)
      }).pipe(
        // Before the scope closes, since a turn commits in order to release its run.
        Effect.ensuring(Effect.zipRight(Fiber.interrupt(blocking), allowCommits))
      )
    }).pipe(Effect.scoped)
    return yield* report(tree)
  })

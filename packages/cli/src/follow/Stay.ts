/** Stays with a run: shows it, keeps it going, asks at its gates, and cancels it on a signal if it is ours to cancel. */
import { RunQuery, WorkflowEngine } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import * as Stream from "effect/Stream"
import type { CommandError } from "../Failure.ts"
import { Signals } from "../Signals.ts"
import { Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"
import { loadGraph } from "../wiring/Engine.ts"
import { holdingTurns } from "../wiring/Hold.ts"
import { type Display, display } from "./Display.ts"
import { type Driver, driver } from "./Driver.ts"
import { type Feed, follow, throughOutages } from "./Feed.ts"
import { ask, isUnanswered, openGates } from "./Gates.ts"
import { report } from "./Outcome.ts"
import { ownerLabel, ownership } from "./Owners.ts"
import { isAtRest, toCancel } from "./Plan.ts"
import { Tree } from "./Tree.ts"

export interface Job {
  /** The run that `start` acts on, and its position before that: 0 if it is yet to be created. */
  readonly runId: string
  readonly position: number
  /** The run to show and to answer for: that one or an ancestor. */
  readonly topRunId: string
  readonly start: Effect.Effect<unknown, CommandError>
}

/** Fails if there is none yet. A start that is refused writes none, so until then there is nothing to show or to cancel. */
const firstEvent = ({ position, runId }: Job) =>
  Effect.flatten(Effect.flatMap(RunQuery, (query) => Stream.runHead(query.history(runId, { after: position }))))

/** Nodes run, and die of the same signal, before the command is ready to cancel. A start that is yet to write must go on. */
const holdUntilReady = (job: Job) => holdingTurns(Effect.ignore(Effect.zipRight(firstEvent(job), Effect.never)))

/** Asks at each gate in turn, until the user leaves. A question is withdrawn when it is answered from elsewhere. */
const askAtGates = (tree: Tree, feed: Feed, screen: Display) =>
  Effect.gen(function* () {
    const printer = yield* Output
    while (true) {
      if (isAtRest(tree)) yield* feed.catchUp
      const seen = tree.milestones
      const next = isAtRest(tree) ? (yield* openGates(tree)).find(isUnanswered) : undefined
      if (next === undefined) {
        yield* feed.changes.until(() => tree.milestones !== seen)
        continue
      }
      const withdrawn = Effect.as(
        feed.changes.until(() => !isUnanswered(next)),
        "withdrawn" as const
      )
      const reply = yield* Effect.scoped(Effect.zipRight(screen.standBack, Effect.raceFirst(ask(next), withdrawn)))
      if (reply === "withdrawn") continue
      if (Option.isNone(reply)) return
      const { Gates } = yield* loadGraph
      yield* Effect.catchAll(throughOutages(Gates.answer(next.gate, reply.value)), ({ message }) =>
        Effect.sync(() => printer.warn(Text.block(message)))
      )
    }
  })

const keepGoing = (tree: Tree, feed: Feed, turns: Driver, screen: Display) =>
  Effect.gen(function* () {
    const printer = yield* Output
    const settled = turns.until((plan) => plan.settled)
    if (!process.stdin.isTTY || !printer.progress.stream.isTTY) return yield* settled
    const settledWithNoGate = Effect.gen(function* () {
      while (true) {
        yield* settled
        const seen = tree.milestones
        if (tree.top?.state.ending || (yield* openGates(tree)).length === 0) {
          if (tree.milestones === seen) return
        } else yield* turns.until(() => tree.milestones !== seen)
      }
    })
    yield* Effect.raceFirst(settledWithNoGate, askAtGates(tree, feed, screen))
    yield* settled
  })

/** Yields the runs that are stopping, once each has its request in the log. */
const requestStop = (tree: Tree, feed: Feed, signal: string) =>
  Effect.gen(function* () {
    const engine = yield* WorkflowEngine
    // The tree may be far behind: this process may have been suspended, and its run taken over.
    yield* feed.catchUp
    const runs = toCancel(tree, yield* ownership)
    for (const { runId, state } of runs) {
      if (state.cancel) continue
      // It goes on to finish a run that has no owner, which has to wait until turns may write again.
      const cancel = yield* Effect.forkScoped(throughOutages(engine.cancel(runId, `Interrupted by ${signal}`)))
      const landed = feed.changes.until(() => state.cancel !== undefined || state.ending !== undefined)
      yield* Effect.raceFirst(landed, Fiber.join(cancel))
    }
    return runs
  })

const stop = (tree: Tree, feed: Feed, turns: Driver, signal: string, earlyHold: Fiber.Fiber<void>) =>
  Effect.gen(function* () {
    const runs = yield* holdingTurns(Effect.zipRight(Fiber.interrupt(earlyHold), requestStop(tree, feed, signal)))
    if (runs.length === 0) return
    ;(yield* Output).note("Cancelling. Press Ctrl-C again to exit at once.")
    yield* feed.catchUp
    const isPart = runs[0] !== tree.top
    yield* turns.until((plan) => plan.settled || (isPart && runs.every(({ state }) => state.ending)))
  })

const noteOtherOwner = (tree: Tree) =>
  Effect.gen(function* () {
    const owner = tree.top?.state.owner
    if (owner === undefined || (yield* ownership)(owner) !== "alive") return
    ;(yield* Output).note(`${ownerLabel(owner)} is executing this run. Following it.`)
  })

/** Yields the exit code. */
export const stayWith = (job: Job) =>
  Effect.gen(function* () {
    const signal = yield* (yield* Signals).claim
    const tree = new Tree(job.topRunId)
    yield* Effect.gen(function* () {
      const first = yield* Effect.forkScoped(job.start)
      const earlyHold = yield* Effect.forkScoped(Effect.zipRight(signal, holdUntilReady(job)))
      yield* Effect.raceFirst(Fiber.join(first), Effect.retry(firstEvent(job), Schedule.spaced("10 millis")))
      const screen = yield* display(tree)
      const feed = yield* follow(tree, screen.onEvent)
      const turns = yield* driver(tree, feed)
      yield* turns.track(job.runId, Fiber.join(first))
      const staying = Effect.all([feed.catchUp, noteOtherOwner(tree), keepGoing(tree, feed, turns, screen)])
      const received = yield* Effect.raceFirst(Effect.as(staying, undefined), signal)
      if (received !== undefined) yield* stop(tree, feed, turns, received, earlyHold)
    }).pipe(Effect.scoped)
    return yield* report(tree)
  })

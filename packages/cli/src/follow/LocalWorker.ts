/** Gives turns to the runs of one tree as they come due, as a worker would, so that a command needs no worker. */
import { type ResumeError, RunQueue, WorkflowEngine } from "@runfold/core"
import * as Cause from "effect/Cause"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import { type CommandError, explain } from "../Failure.ts"
import { Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"
import type { Subscription } from "./Subscription.ts"
import { type LastResume, type TurnPlan, plan, waitsForQuota } from "./TurnPlan.ts"
import type { RunTree } from "./RunTree.ts"

/** A timer does not count the time for which a laptop slept, so a long wait looks at the clock this often. */
const MAX_SLEEP_MS = 5000
/** A rate frees its permits by time alone, and there may be no worker to grant them. */
const QUOTA_POLL_MS = 250

/** Its turns run in the background until the scope closes, which interrupts them and releases their runs. */
export const makeLocalWorker = (tree: RunTree, subscription: Subscription) =>
  Effect.gen(function* () {
    const engine = yield* WorkflowEngine
    const { tendQuotas } = yield* RunQueue
    const printer = yield* Output
    const scope = yield* Effect.scope
    const failure = yield* Deferred.make<never, CommandError>()
    const busy = new Set<string>()
    const lastResumes = new Map<string, LastResume>()
    const unrunnable = new Set<string>()
    let turnsEnded = 0

    /** Counts the run as busy until the turn has ended and the tree shows all that it did. */
    const track = (runId: string, turn: Effect.Effect<unknown, CommandError>) =>
      Effect.suspend(() => {
        const position = tree.get(runId)?.state.position ?? 0
        busy.add(runId)
        return turn.pipe(
          Effect.zipRight(subscription.catchUp),
          Effect.map(() => {
            busy.delete(runId)
            lastResumes.set(runId, { position, at: Date.now() })
            turnsEnded += 1
            subscription.changes.notify()
          }),
          Effect.catchAllCause((cause) =>
            Cause.isInterruptedOnly(cause) ? Effect.void : Deferred.failCause(failure, cause)
          ),
          Effect.forkIn(scope)
        )
      })

    const giveUpOn = (runId: string) => (error: ResumeError) =>
      Effect.sync(() => {
        unrunnable.add(runId)
        printer.warn(`Run ${Text.quote(runId)} cannot go on here. ${Text.block(explain(error))}`)
      })

    const resume = (runId: string) =>
      engine.resume(runId, { ifDue: !tree.get(runId)?.state.blocked }).pipe(
        Effect.catchTags({
          StoreUnavailable: () => Effect.void,
          RunnerUnavailable: () => Effect.void,
          RunRefused: () => Effect.void,
          WorkflowNotFound: giveUpOn(runId),
          InvalidDefinition: giveUpOn(runId),
          DefinitionChanged: giveUpOn(runId),
          SecretKeyMissing: giveUpOn(runId)
        })
      )

    const current = () => plan({ tree, now: Date.now(), busy, lastResumes, unrunnable })
    const progress = () => turnsEnded + tree.runEventCount

    /** Starts what is due until `isDone` holds of a tree that is up to date. */
    const until = (isDone: (plan: TurnPlan) => boolean) =>
      Effect.gen(function* () {
        while (true) {
          if (isDone(current())) {
            yield* subscription.catchUp
            if (isDone(current())) return
          }
          const [seen, next] = [progress(), current()]
          yield* Effect.forEach(next.resume, (runId) => track(runId, resume(runId)), { discard: true })
          const isQueued = tree.open.some(({ state }) => waitsForQuota(state))
          if (isQueued) yield* Effect.ignore(tendQuotas)
          const sleepMs = Math.min(isQueued ? QUOTA_POLL_MS : MAX_SLEEP_MS, (next.wakeAt ?? Infinity) - Date.now())
          yield* Effect.raceFirst(
            subscription.changes.until(() => progress() !== seen),
            Effect.sleep(sleepMs)
          )
        }
      }).pipe(Effect.raceFirst(Deferred.await(failure)))

    return { track, until }
  })

export type LocalWorker = Effect.Effect.Success<ReturnType<typeof makeLocalWorker>>

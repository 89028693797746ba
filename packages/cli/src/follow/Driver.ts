/** Gives turns to the runs of one tree as they come due, as a worker would, so that a command needs no worker. */
import { type ResumeError, WorkflowEngine } from "@runfold/core"
import * as Cause from "effect/Cause"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import { type CommandError, explain } from "../Failure.ts"
import { Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"
import type { Feed } from "./Feed.ts"
import { type Attempt, type Plan, plan } from "./Plan.ts"
import type { Tree } from "./Tree.ts"

/** A timer does not count the time for which a laptop slept, so a long wait looks at the clock this often. */
const LONGEST_NAP_MS = 5000

/** Turns go on, whoever waits for them, until the scope closes. That releases their runs. */
export const driver = (tree: Tree, feed: Feed) =>
  Effect.gen(function* () {
    const engine = yield* WorkflowEngine
    const printer = yield* Output
    const scope = yield* Effect.scope
    const broken = yield* Deferred.make<never, CommandError>()
    const busy = new Set<string>()
    const attempts = new Map<string, Attempt>()
    const unrunnable = new Set<string>()
    let turnsEnded = 0

    /** Counts the run as busy until the turn has ended and the tree shows all that it did. */
    const track = (runId: string, turn: Effect.Effect<unknown, CommandError>) =>
      Effect.suspend(() => {
        const position = tree.get(runId)?.state.position ?? 0
        busy.add(runId)
        return turn.pipe(
          Effect.zipRight(feed.catchUp),
          Effect.map(() => {
            busy.delete(runId)
            attempts.set(runId, { position, at: Date.now() })
            turnsEnded += 1
            feed.changes.notify()
          }),
          Effect.catchAllCause((cause) =>
            Cause.isInterruptedOnly(cause) ? Effect.void : Deferred.failCause(broken, cause)
          ),
          Effect.forkIn(scope)
        )
      })

    const setAside = (runId: string) => (error: ResumeError) =>
      Effect.sync(() => {
        unrunnable.add(runId)
        printer.warn(`Run ${Text.quote(runId)} cannot go on here. ${Text.block(explain(error))}`)
      })

    const resume = (runId: string) =>
      engine.resume(runId, { ifDue: true }).pipe(
        Effect.catchTags({
          StoreUnavailable: () => Effect.void,
          RunnerUnavailable: () => Effect.void,
          RunRefused: () => Effect.void,
          WorkflowNotFound: setAside(runId),
          InvalidDefinition: setAside(runId),
          DefinitionChanged: setAside(runId),
          SecretKeyMissing: setAside(runId)
        })
      )

    const current = () => plan({ tree, now: Date.now(), busy, attempts, unrunnable })
    const news = () => turnsEnded + tree.milestones

    /** Starts what is due until `isDone` holds of a tree that is up to date. */
    const until = (isDone: (plan: Plan) => boolean) =>
      Effect.gen(function* () {
        while (true) {
          if (isDone(current())) {
            yield* feed.catchUp
            if (isDone(current())) return
          }
          const [seen, next] = [news(), current()]
          yield* Effect.forEach(next.resume, (runId) => track(runId, resume(runId)), { discard: true })
          const nap = Math.min(LONGEST_NAP_MS, (next.wakeAt ?? Infinity) - Date.now())
          yield* Effect.raceFirst(
            feed.changes.until(() => news() !== seen),
            Effect.sleep(nap)
          )
        }
      }).pipe(Effect.raceFirst(Deferred.await(broken)))

    return { track, until }
  })

export type Driver = Effect.Effect.Success<ReturnType<typeof driver>>

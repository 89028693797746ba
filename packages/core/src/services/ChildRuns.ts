/** How a turn's children are planned, created and driven in this process. */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { LimitExceeded } from "../kernel/Errors.ts"
import { canRetry, reopen } from "../kernel/run/Decide.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import { RunLog } from "../store/RunLog.ts"
import type { AdvanceOptions, ChildLink, Family } from "../turn/Children.ts"
import { type Env, outlastOutage } from "../Env.ts"
import type { Drain } from "../turn/Work.ts"
import { type Catalog, isForAnother } from "./Catalog.ts"
import type { Driver } from "./Ownership.ts"
import { cancelChild, markTidy, orMissing, terminateBelow, unhold } from "./Cascades.ts"
import { creation, depthOf, encodeInput } from "./NewRun.ts"

export const makeFamily = (env: Env, catalog: Catalog, driver: Driver, drain: Drain | undefined): Family => {
  const plan: Family["plan"] = (parent, { workflow, version: asked, input, program }, pin) =>
    Effect.gen(function* () {
      const max = env.limits.maxTreeDepth
      if (depthOf(parent) + 1 >= max)
        return yield* new LimitExceeded({ limit: "maxTreeDepth", max, subject: "The run tree" })
      const version = pin?.version ?? asked
      if (program && asked !== undefined) yield* catalog.adopt(workflow, asked, program)
      // A child that is already pinned can be queued for a worker that has its code.
      const resolve =
        ("encode" in input || pin) && version !== undefined
          ? catalog.resolveDeclared(workflow, version)
          : catalog.resolve(workflow, version)
      const code = yield* outlastOutage(env, resolve)
      const encoded = yield* "encode" in input ? input.encode : encodeInput(code, input.value, env.values)
      return { pin: pin ?? code.pin, program: code.program, input: encoded }
    })

  const advance = (parent: RunState, link: ChildLink, { create, fresh, deep }: AdvanceOptions) =>
    Effect.gen(function* () {
      const options = { force: deep, unhold: true, drain }
      let log = fresh ? undefined : yield* orMissing(RunLog.load(env, link.childRunId))
      if (log === undefined) {
        if (create === undefined) return undefined
        const child = yield* Effect.orDie(create)
        const created = creation(env, link.childRunId, child, { state: parent, stepId: link.stepId })
        const [made, isNew] = yield* driver.create(created, drain?.draining ? undefined : child.program, options)
        log = made
        if (isNew && !log.state.ending) return undefined
      }
      const { state } = log
      // The parent is being resumed, and this ending is the failure that it had recorded.
      while (state.ending && state.ending.position <= link.after) {
        const { ending } = state
        const reopening = { cause: canRetry(state) ? "resume" : "restart" } as const
        const queue = log.transact(() =>
          state.ending === ending ? Either.getOrUndefined(reopen(state, reopening, env.now())) : undefined
        )
        yield* Effect.catchIf(driver.reopen(log, reopening, options), isForAnother, () => queue)
        if (!state.ending) return undefined
      }
      // A worker that has the code will take the child, and wake the parent.
      yield* Effect.catchIf(driver.drive(log, options), isForAnother, () => unhold(env, log))
      return state.ending ? log : undefined
    })

  return {
    adopt: ({ workflow, version, program }) => {
      if (program && version !== undefined) catalog.adopt(workflow, version, program)
    },
    plan,
    advance: (parent, link, options) => outlastOutage(env, advance(parent, link, options)),
    cancel: (parent, link) => outlastOutage(env, cancelChild(env, parent, link)),
    acknowledge: (child) => {
      const { ending } = child.state
      const cascade = ending?._tag === "RunTerminated" ? terminateBelow(env, child.state, ending.reason) : Effect.void
      return Effect.zipRight(
        cascade,
        Effect.suspend(() => markTidy(child))
      )
    }
  }
}

/** Quotas in the simulation: which a plan asks for, and a count of their use that the engine has no part in. */
import { Quota } from "@runfold/core"
import { Effect } from "effect"

const WINDOW_MS = 2000

/** Each depth has a name of its own, so that no plan asks for what it holds already. */
export const randomQuota = (dice, name, odds) =>
  dice.chance(odds)
    ? {
        name,
        key: dice.pick(["a", "a", "b"]),
        concurrency: name === "step" ? 1 : 2,
        rate: dice.chance(0.3) ? 3 : undefined
      }
    : undefined

export const quotaOf = (planned) =>
  planned &&
  Quota.make(planned.name, {
    concurrency: planned.concurrency,
    rate: planned.rate && { max: planned.rate, per: WINDOW_MS }
  }).for(planned.key)

export class QuotaCount {
  /** By quota and key. */
  holders = new Map()
  starts = new Map()

  constructor(simulation, maxSkewMs) {
    this.simulation = simulation
    // The clock that notes a start and the one that ends its window may be this far apart.
    this.windowMs = WINDOW_MS - 2 * maxSkewMs
  }

  hold({ name, key, concurrency }, id, stillHolds) {
    const holders = this.holders.get(`${name} ${key}`) ?? new Map()
    this.holders.set(`${name} ${key}`, holders.set(id, stillHolds))
    for (const [other, holds] of holders) if (!holds()) holders.delete(other)
    const detail = `${name} ${key} is held by ${[...holders.keys()].join(" and ")}`
    this.simulation.judge.require(holders.size <= concurrency, "no quota is exceeded", detail)
  }

  start({ name, key, rate }) {
    const { world, judge } = this.simulation
    const starts = [...(this.starts.get(`${name} ${key}`) ?? []), world.now].filter(
      (at) => at > world.now - this.windowMs
    )
    this.starts.set(`${name} ${key}`, starts)
    judge.require(starts.length <= rate, "no rate is exceeded", `${name} ${key} started at ${starts.join(", ")}`)
  }

  /** A body counts for as long as it runs and its turn owns the run. Its run counts from then until it ends. */
  around(process, { runId, stepId }, plan, body) {
    return Effect.suspend(() => {
      const state = this.simulation.judge.state(runId)
      const { turnId, epoch, created } = state
      const isOwner = () => process.state !== "crashed" && state.owner?.pid === process.pid && state.turnId === turnId
      let isRunning = true
      if (!isOwner()) return body
      const ofRun = created.quotas?.find(({ perMs }) => perMs === undefined)
      if (ofRun) this.hold({ ...ofRun, concurrency: ofRun.max }, runId, () => !state.ending && state.epoch === epoch)
      if (plan.quota) this.hold(plan.quota, `${stepId} of ${runId} in ${turnId}`, () => isRunning && isOwner())
      // A body with steps inside it is entered again after each pause, as the same attempt.
      if (plan.quota?.rate && plan.kind === "step") this.start(plan.quota)
      return Effect.ensuring(
        body,
        Effect.sync(() => (isRunning = false))
      )
    })
  }

  /** Once every run has ended. */
  checkEnd() {
    const { world, store, judge } = this.simulation
    const left = () => Effect.runSync(store.list({ kind: "quota", limit: 100 }))
    for (let round = 0; round < 40 && left().length > 0; round++) world.run(1000)
    for (const { streamId } of left()) judge.require(false, "no permit leaks", streamId)
  }
}

/** What operators of a shared fleet do, and what must hold of it: labels, delays, timeouts, bulk actions and a schedule. */
import { RunQuery, Schedules } from "@runfold/core"
import { Effect } from "effect"
import { CUSTOMERS, Go, randomLabels, randomPlan } from "./Plans.ts"

/** Its runs outlast a tick, so that some are skipped. */
const SCHEDULE = { name: "s", cron: "* * * * * *", missed: "all", overlap: "skip", input: { kind: "sleep", ms: 1200 } }

const hasCustomer = (labels, customer) => labels?.customer === customer

export class Fleet {
  constructor(simulation, maxSkewMs) {
    this.simulation = simulation
    this.maxSkewMs = maxSkewMs
  }

  startOptions() {
    const { dice, world } = this.simulation
    return {
      labels: randomLabels(dice, 0.6),
      startAt: dice.chance(0.1) ? world.now + dice.int(2000) : undefined,
      timeout: dice.chance(0.15) ? 1 + dice.int(4000) : undefined
    }
  }

  /** Two senders race to start one run. */
  signalWithStart() {
    const { simulation } = this
    const { dice, world, judge } = simulation
    const [runId, input] = [`run-${++world.ids}`, randomPlan(dice)]
    for (const id of [`${runId}-first`, `${runId}-second`]) {
      const options = this.startOptions()
      simulation.call(
        ({ control, workflow }) => control.signal(runId, Go, id, { id, start: { ...options, workflow, input } }),
        () => judge.promises.push({ runId, what: id, holds: (events) => events.some((event) => event.id === id) })
      )
    }
  }

  bulk() {
    const { dice, world, judge } = this.simulation
    const [customer, action] = [dice.pick(CUSTOMERS), dice.pick(["resume", "resume", "cancel", "terminate"])]
    const status = dice.pick([["failed"], ["paused"], ["failed", "pending"]])
    const reason = `bulk-${++world.ids}`
    const tag = { resume: /^(RunReopened|ResumeRequested)$/, cancel: /^CancelRequested$/, terminate: /^RunTerminated$/ }
    // A failed child is left to its resumed parent, which may be stopped before it gets to the child.
    const wasActedOn = (events) =>
      events.some(({ _tag }) => tag[action].test(_tag)) ||
      (action === "resume" && events[0].parent !== undefined && wasActedOn(judge.logs.get(events[0].parent.runId)))
    const holds = (events) => events.some(({ labels }) => hasCustomer(labels, customer)) && wasActedOn(events)
    this.simulation.call(
      ({ control }) => control.bulk({ labels: { customer }, status }, action, { reason }),
      ({ done }) => judge.promises.push(...done.map((runId) => ({ runId, what: `${reason} to ${action}`, holds })))
    )
  }

  operate(runId) {
    const { simulation } = this
    const action = simulation.dice.pick(["start", "bulk", "bulk", "resume", "schedule", "schedule"])
    if (action === "start") this.signalWithStart()
    else if (action === "bulk") this.bulk()
    else if (action === "resume") simulation.call(({ engine }) => engine.resume(runId, { detach: true }))
    else simulation.call(({ workflow }) => Effect.flatMap(Schedules, ({ set }) => set({ ...SCHEDULE, workflow })))
  }

  /** Once the faults have stopped, and calls from before have had their answer. */
  pauseSchedule() {
    const { simulation } = this
    const pause = () => Effect.flatMap(Schedules, ({ pause }) => pause(SCHEDULE.name))
    for (const process of simulation.slots) simulation.call(pause, undefined, process)
  }

  /** Before any signal that would let a run end by itself. */
  checkTimes() {
    const { judge } = this.simulation
    for (const { created, epoch, ending } of judge.states) {
      const { runId, startAt = 0, timeoutAt } = created
      judge.require(timeoutAt === undefined || epoch > 1 || ending, "a run ends after its timeout", runId)
      const cancel = judge.logs.get(runId).find(({ reason }) => reason?.includes?.("timed out") && !created.parent)
      judge.require(!cancel || cancel.at >= timeoutAt, "a run does not time out early", runId)
      const first = judge.logs.get(runId).find(({ _tag }) => /^(TurnStarted|CancelRequested|RunReopened)$/.test(_tag))
      const isEarly = first?._tag === "TurnStarted" && first.at < startAt && !this.simulation.resumed.has(runId)
      judge.require(!isEarly, "a delayed run waits", runId)
    }
  }

  auditLabels = Effect.gen(this, function* () {
    const { judge } = this.simulation
    for (const customer of CUSTOMERS) {
      const { runs } = yield* (yield* RunQuery).list({ labels: { customer }, limit: 1000 })
      const listed = runs.map(({ runId }) => runId).sort()
      const labelled = judge.states
        .filter(({ labels }) => hasCustomer(labels, customer))
        .map(({ created }) => created.runId)
      judge.require(listed.join() === labelled.sort().join(), "a label finds its runs", `${listed} for ${labelled}`)
    }
  })

  auditSchedule = Effect.gen(this, function* () {
    const { judge } = this.simulation
    const read = (yield* Schedules).ticks(SCHEDULE.name, { limit: 1000 })
    const ticks = (yield* Effect.catchTag(read, "ScheduleNotFound", () => Effect.succeed([]))).toReversed()
    let before
    for (const [index, { at, outcome, runId }] of ticks.entries()) {
      const last = ticks[index - 1]
      judge.require(!last || last.at === at - 1000, "each tick is recorded once", `${at}`)
      judge.require(judge.state(runId), "a tick has its run", runId)
      if (outcome !== "started" || !judge.state(runId)) continue
      const ended =
        before && judge.logs.get(before).find(({ _tag }) => /^Run(Completed|Failed|Cancelled|Terminated)/.test(_tag))
      const isApart = !before || ended?.at <= judge.state(runId).created.at + 2 * this.maxSkewMs
      judge.require(isApart, "a schedule's runs do not overlap", runId)
      before = runId
    }
  })
}

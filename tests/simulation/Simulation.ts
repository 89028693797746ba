/** Real engines and workers over one store, under faults and operators. Then the faults stop, and every run must end. */
import { MemoryStore } from "@runfold/adapter-memory"
import {
  EventStore,
  Host,
  InProcessWorkflowEngine,
  Replay,
  RunControl,
  RunQuery,
  Worker,
  WorkflowEngine
} from "@runfold/core"
import { Cause, Effect, Exit, FiberId, Layer, Logger, LogLevel, Runtime } from "effect"
import { faultyStore } from "./FaultyStore.ts"
import { Fleet } from "./Fleet.ts"
import { Judge } from "./Judge.ts"
import { LiveChecks } from "./Live.ts"
import { Go, makeWorkflow, planWithGenerations, poisonedPlan } from "./Plans.ts"
import { QuotaCount, quotaOf, randomQuota } from "./Quotas.ts"
import { makeDice, Process, World } from "./World.ts"
import { Years } from "./Years.ts"

const PROCESSES = 3
const ACTIONS = 70
const LEASE_MS = 1500
const MAX_SKEW_MS = 400
/** The process in the first slot has room for only a few large results. */
const SMALL_BUDGET = 10_000
/** Two such signals are more than a fold keeps in memory. */
const LARGE_SIGNAL = 530_000

class Simulation {
  world = new World()
  judge = new Judge()
  store = Effect.runSync(MemoryStore.make)
  faults = { on: true, downUntil: 0, slowUntil: 0 }
  all = []
  fleet = new Fleet(this, MAX_SKEW_MS)
  quotas = new QuotaCount(this, MAX_SKEW_MS)
  /** The runs that an operator has asked for a turn of. */
  resumed = new Set()
  live = new LiveChecks(this)
  counts = { crashes: 0, stalls: 0, floods: 0, poisonings: 0 }

  constructor(seed, bug, warmth) {
    this.dice = makeDice(seed)
    this.bug = bug
    this.years = new Years(this, warmth)
    this.slots = Array.from({ length: PROCESSES }, (_, slot) => this.boot(slot))
  }

  boot(slot) {
    const { world, dice, judge, all } = this
    // Only some deaths can be proved, as with processes on one machine.
    const isDead = ({ pid }) => (pid % 2 === 0 || all[pid].isKnownDead) && all[pid].state === "crashed"
    const process = new Process(world, all.length, dice.int(2 * MAX_SKEW_MS) - MAX_SKEW_MS, isDead)
    all.push(process)
    const crash = () => {
      this.counts.poisonings++
      process.state = "crashed"
      process.isKnownDead = dice.chance(0.8)
      if (this.slots[slot] === process) world.at(world.now, () => (this.slots[slot] = this.boot(slot)))
    }
    process.workflow = makeWorkflow(judge.witnessFor(process.pid), crash, (...body) =>
      this.quotas.around(process, ...body)
    )
    const memoryBudget = slot === 0 ? SMALL_BUDGET : undefined
    const engine = InProcessWorkflowEngine.layer({
      workflows: [process.workflow],
      leaseDuration: LEASE_MS,
      memoryBudget,
      ...this.years.engineOptions(process)
    })
    const layer = Worker.layer({ concurrency: 4, drainTimeout: 100 }).pipe(
      Layer.provideMerge(engine),
      Layer.provide(Layer.succeed(EventStore, faultyStore(this, process)))
    )
    const main = Effect.zipRight(
      Effect.map(Effect.runtime(), (runtime) => (process.runtime = runtime)),
      Effect.never
    ).pipe(
      Effect.provide(layer),
      Effect.provideService(Host, process.host),
      Effect.withClock(process.clock),
      Logger.withMinimumLogLevel(LogLevel.None)
    )
    process.main = Effect.runFork(main, { scheduler: process.scheduler })
    process.main.addObserver(() => (process.state = "crashed"))
    return process
  }

  /** Calls a port in some process. Tagged errors are fair answers; a defect is not. */
  call(use, onAnswer = () => {}, process = this.dice.pick(this.slots)) {
    if (process.state !== "up" || !process.runtime) return undefined
    const ports = Effect.all({ engine: WorkflowEngine, control: RunControl, query: RunQuery, replay: Replay })
    const fiber = Runtime.runFork(
      process.runtime,
      Effect.flatMap(ports, (all) => use({ ...all, workflow: process.workflow }))
    )
    fiber.addObserver((exit) => {
      if (Exit.isSuccess(exit)) onAnswer(exit.value)
      else this.judge.require(!Cause.isDie(exit.cause), "a port never dies", Cause.pretty(exit.cause))
    })
    return fiber
  }

  signal(runId, { name = Go, id = `signal-${++this.world.ids}`, bytes = 0 } = {}) {
    const holds = (events) => events.some((event) => event.id === id)
    this.call(
      ({ control }) => control.signal(runId, name, id.padEnd(bytes), { id }),
      () => this.judge.promises.push({ runId, what: id, holds })
    )
  }

  /** Signals from all processes at once. Most are never read, and some are repeats. */
  flood(runId) {
    const { dice, world } = this
    const batch = ++world.ids
    this.counts.floods++
    for (let n = 0; n < 30; n++) {
      const id = `flood-${batch}-${dice.int(60)}`
      world.at(world.now + 2 * n, () => this.signal(runId, { name: dice.chance(0.1) ? Go : "noise", id }))
    }
  }

  /** The fold has no room left for the payload that a wait will take. */
  largeSignals(runId) {
    for (const _ of [1, 2]) this.signal(runId, { name: "noise", bytes: LARGE_SIGNAL })
    this.world.at(this.world.now + 10, () => this.signal(runId, { bytes: 2000 }))
  }

  submit(plan = planWithGenerations(this.dice)) {
    const { dice, world, judge } = this
    const [runId, detach] = [`run-${++world.ids}`, dice.chance(0.5)]
    const options = {
      ...this.fleet.startOptions(),
      quota: quotaOf(randomQuota(dice, "run", 0.2)),
      priority: dice.pick([1, 3, 3, 3, 5])
    }
    const fiber = this.call(
      ({ engine, workflow }) => engine.submit(workflow, plan, { ...options, runId, detach }),
      (result) => {
        const tag = "output" in result ? "RunCompleted" : "RunCreated"
        judge.promises.push({ runId, what: tag, holds: (events) => events.some(({ _tag }) => _tag === tag) })
      }
    )
    if (dice.chance(0.15)) world.at(world.now + dice.int(100), () => fiber?.unsafeInterruptAsFork(FiberId.none))
  }

  cancel(runId) {
    const reason = `cancel-${++this.world.ids}`
    const holds = (events) => {
      const asked = events.findIndex((event) => event.reason === reason)
      const ending = events.slice(asked).find(({ _tag }) => /^Run(Completed|Failed|Cancelled|Terminated)/.test(_tag))
      return asked >= 0 && (ending?._tag === "RunTerminated" || ending?.reason === reason)
    }
    this.call(
      ({ engine }) => engine.cancel(runId, reason),
      ({ cancelled }) => cancelled && this.judge.promises.push({ runId, what: reason, holds })
    )
  }

  operate() {
    const { dice, judge } = this
    const open = judge.states.filter(({ ending }) => !ending)
    const state = dice.pick(open.length > 0 && dice.chance(0.7) ? open : judge.states)
    const action = dice.pick([
      "submit",
      "submit",
      "submit",
      "signal",
      "signal",
      "signal",
      "cancel",
      "resume",
      "resume",
      "fleet",
      "fleet",
      "years",
      "years",
      "years",
      "rare"
    ])
    if (state === undefined || action === "submit") return this.submit()
    const { runId } = state.created
    if (dice.chance(0.2)) this.live.follow(runId)
    if (dice.chance(0.15)) this.live.signalAndWait(Go)
    if (action === "signal" && dice.chance(0.1)) return this.flood(runId)
    if (action === "signal" && dice.chance(0.05)) return this.largeSignals(runId)
    if (action === "signal") return this.signal(runId)
    if (action === "cancel") return this.cancel(runId)
    if (action === "fleet") return this.fleet.operate(runId)
    if (action === "years") return this.years.operate(runId)
    this.resumed.add(runId)
    if (action === "resume") return this.call(({ engine }) => engine.resume(runId))
    const stepId = dice.pick([...state.steps.keys()]) ?? "none"
    const rare = dice.int(3)
    this.call(({ control }) => [control.terminate(runId), control.evict(runId, stepId), control.restart(runId)][rare])
  }

  injure() {
    const { dice, world, slots, counts } = this
    const slot = dice.int(PROCESSES)
    const process = slots[slot]
    const fault = dice.pick(["crash", "crash", "stall", "stall", "shutdown", "outage", "slow"])
    if (fault === "slow") return void (this.faults.slowUntil = world.now + dice.int(LEASE_MS))
    if (fault === "outage") return void (this.faults.downUntil = world.now + dice.int(LEASE_MS))
    counts[fault === "stall" ? "stalls" : "crashes"]++
    if (fault === "stall") return process.stall(dice.int(3 * LEASE_MS))
    if (fault === "crash") process.state = "crashed"
    this.replace(slot)
  }

  /** Shuts the slot's process down, unless it has crashed, and starts another. */
  replace(slot) {
    const process = this.slots[slot]
    if (process.state !== "crashed") process.main.unsafeInterruptAsFork(FiberId.none)
    this.slots[slot] = this.boot(slot)
  }

  /** Sends only the signals that are missing, so that a lost wake-up is not covered by a second one. */
  feed() {
    for (const state of this.judge.states) {
      const waits = [...state.steps.values()].some(({ wait }) => wait?.kind === "signal" && wait.dueAt === undefined)
      const hasUnread = [...state.inbox.values()].some(([[, { signal }]]) => signal === Go.name)
      if (!state.ending && waits && !hasUnread) this.signal(state.created.runId)
    }
  }

  audit() {
    const { judge, world } = this
    let done = false
    const check = ({ replay, query }) =>
      Effect.gen(this, function* () {
        for (const { streamId, message } of (yield* replay.verify()).problems)
          judge.require(false, "the index follows the log", `${streamId}: ${message}`)
        yield* Effect.zipRight(this.fleet.auditLabels, this.fleet.auditSchedule)
        yield* this.live.audit(query)
        for (const { created, ending, turn } of judge.states) {
          const options = { allGenerations: true }
          const { divergence } = turn > 0 && ending ? yield* replay.replay(created.runId, options) : {}
          judge.require(!divergence, "replay gives the same run", `${created.runId}: ${JSON.stringify(divergence)}`)
        }
      })
    this.call(check, () => (done = true), this.slots.at(-1))
    world.run(60_000, () => done)
    judge.require(done, "the audit ends", "it did not")
  }

  run() {
    const { world, dice, judge } = this
    const isBroken = () => judge.violations.length > 0
    const poisonAt = dice.int(2 * ACTIONS)
    for (let action = 0; action < ACTIONS && !isBroken(); action++) {
      world.run(dice.pick([0, 2, 10, 50, 300]))
      if (action === 8) this.years.begin()
      if (action === poisonAt) this.submit(poisonedPlan(dice))
      else if (dice.chance(0.2)) this.injure()
      else this.operate()
    }
    this.faults.on = false
    this.years.finishRollout()
    world.at(world.now + 7000, () => this.fleet.pauseSchedule())
    world.run(15_000, isBroken)
    // A poison step goes on killing until its run has failed, and leases grow meanwhile.
    const isOrphaned = ({ owner }) => owner && this.all[owner.pid].state === "crashed"
    for (let round = 0; round < 40 && !isBroken() && judge.states.some(isOrphaned); round++) world.run(15_000, isBroken)
    if (!isBroken()) judge.checkCascades()
    if (!isBroken()) this.fleet.checkTimes()
    for (let round = 0; round < 120 && !isBroken() && judge.states.some(({ ending }) => !ending); round++) {
      this.feed()
      world.run(1000)
    }
    if (!isBroken()) judge.checkEnd()
    if (!isBroken()) this.quotas.checkEnd()
    if (!isBroken()) Object.assign(this.counts, this.years.checkEnd())
    if (!isBroken()) this.audit()
    for (const process of this.all) process.state = "crashed"
    const events = [...judge.logs.values()].reduce((sum, log) => sum + log.length, 0)
    return {
      violations: judge.violations,
      logs: judge.logs,
      counts: { runs: judge.logs.size, events, effects: judge.entries.length, ...this.counts }
    }
  }
}

export const simulate = (seed, bug, warmth) => new Simulation(seed, bug, warmth).run()

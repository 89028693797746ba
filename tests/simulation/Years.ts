/** Long runs under changing code: generations, a patch, a second version and bad deploys, with old and new workers mixed. */
import { Signal, Step, Workflow } from "@runfold/core"
import { Effect, ParseResult, Schema } from "effect"

const Tick = Signal.make("tick")
const ROUNDS = 7
const EXPECTED = Array.from({ length: ROUNDS }, (_, index) => index + 1).join()

/** How many paused runs a process keeps. With two, the order of events decides which are evicted. */
export const WARMTH = { off: 0, evicted: 2, on: 1000 }

/** It stores the right value, so the good code can go on from whatever the bad has recorded. */
const Unreadable = Schema.transformOrFail(Schema.String, Schema.String, {
  decode: (text, _, ast) => ParseResult.fail(new ParseResult.Type(ast, text, "a bad deploy")),
  encode: ParseResult.succeed
})

/** Takes ticks, some in each generation, and answers with them all. Version 2 has a step that no patch guards. */
const life = (version, release) => {
  const self = Workflow.make({
    name: "life",
    version,
    run: (input) =>
      Effect.gen(function* () {
        const taken = [...input.taken]
        for (let round = 0; round < input.perGeneration; round++) {
          const output = release === "bad" ? Unreadable : Schema.String
          yield* Step.run(`work-${round}`, Effect.succeed(version), { output, compensate: () => Effect.void })
          taken.push(yield* Step.signal(`tick-${round}`, Tick))
          if (release !== "old" && (yield* Step.patched("audit"))) yield* Step.run(`audit-${round}`, Effect.sleep(3))
          if (version === "2" && round === 1) yield* Step.sleep("rest", 20)
          if (taken.length === ROUNDS) return input.hasBug ? yield* Effect.dieMessage("planned") : taken.join()
        }
        return yield* Workflow.continueAsNew(self, { ...input, taken })
      })
  })
  return self
}

export class Years {
  /** The first processes are old, the last are new, and in between any release may start. */
  releases = ["old"]

  constructor(simulation, warmth) {
    this.simulation = simulation
    this.warmth = warmth
  }

  /** What to add to a starting process's engine. Version 2 of its own workflow is the same code, so every run fits it. */
  engineOptions(process) {
    const { dice } = this.simulation
    const release = (process.release = dice.pick(this.releases))
    const lives = (release === "old" ? ["1"] : ["1", "2"]).map((version) => life(version, release))
    return {
      previous: [...lives, { ...process.workflow, version: "2" }],
      warmRuns: WARMTH[this.warmth ?? dice.pick(Object.keys(WARMTH))]
    }
  }

  /** Sends each tick until it is acknowledged, and now and then an earlier one again. */
  sendTicks(runId) {
    const { simulation } = this
    const { dice, world, judge } = simulation
    let next = 1
    const send = (tick) =>
      simulation.call(
        ({ control }) => control.signal(runId, Tick, tick, { id: `tick-${tick}` }),
        () => (next = Math.max(next, tick + 1))
      )
    const again = () => {
      const state = judge.state(runId)
      if (state && !state.ending && (next <= ROUNDS || (state.epoch > 1 && state.status === "paused"))) {
        send(next > 1 && state.epoch === 1 && dice.chance(0.2) ? 1 + dice.int(next - 1) : next)
      }
      world.at(world.now + (next > ROUNDS ? 1000 : dice.pick([5, 30, 200, 900])), again)
    }
    again()
  }

  begin() {
    const { dice, world } = this.simulation
    const runId = `run-${++world.ids}`
    const input = { taken: [], perGeneration: dice.pick([1, 2, 3, 7]), hasBug: dice.chance(0.2) }
    const options = { runId, version: "1", detach: dice.chance(0.5) }
    if (this.simulation.call(({ engine }) => engine.submit("life", input, options))) this.sendTicks(runId)
  }

  upgrade(runs) {
    const { judge } = this.simulation
    const holds = (events) => events.some(({ version }) => version === "2")
    this.simulation.call(
      ({ control }) => control.upgrade(runs, { version: "2" }),
      ({ upgraded, refused }) => {
        judge.promises.push(...upgraded.map((runId) => ({ runId, what: "an upgrade", holds })))
        for (const { runId, reason, message } of refused) {
          const isFair = judge.state(runId).created.workflow === "life" || /busy|ended|unreadable/.test(reason)
          judge.require(isFair, "a run fits its own code", `${runId}: ${message}`)
        }
      }
    )
  }

  deploy() {
    const { simulation } = this
    this.releases = ["old", "new", "new", "bad"]
    simulation.replace(simulation.dice.int(simulation.slots.length))
  }

  operate(runId) {
    const { simulation } = this
    const { dice, judge } = simulation
    const action = dice.pick(["begin", "begin", "deploy", "deploy", "upgrade", "upgrade all", "compensate"])
    const failed = judge.states.filter(({ status }) => status === "failed")
    if (action === "begin") this.begin()
    else if (action === "deploy") this.deploy()
    else if (action === "upgrade") this.upgrade(runId)
    else if (action === "upgrade all") this.upgrade({ workflow: dice.pick(["life", "life", "plan"]) })
    else simulation.call(({ control }) => control.compensate(dice.pick(failed)?.created.runId ?? runId))
  }

  /** Once the faults have stopped. */
  finishRollout() {
    const { simulation } = this
    this.releases = ["new"]
    for (const [slot, { release }] of simulation.slots.entries()) if (release !== "new") simulation.replace(slot)
  }

  /** Yields what there was to check. */
  checkEnd() {
    const { judge } = this.simulation
    const counts = { continuations: 0, patches: 0, upgrades: 0, blockings: 0, lives: 0 }
    const COUNTED = {
      RunContinued: "continuations",
      PatchApplied: "patches",
      RunUpgraded: "upgrades",
      RunBlocked: "blockings"
    }
    for (const [runId, events] of judge.logs) {
      const { created, ending, epoch, steps, compensation } = judge.state(runId)
      const isLife = created.workflow === "life"
      let version
      for (const { _tag, stepId, output, position, ...event } of events) {
        if (_tag in COUNTED) counts[COUNTED[_tag]]++
        version = event.version ?? version
        const isWork = isLife && _tag === "StepCompleted" && /^work-\d+$/.test(stepId)
        judge.require(!isWork || output === version, "a run executes its pinned version", `at ${position} of ${runId}`)
        judge.require(
          isLife || _tag !== "RunBlocked",
          "code that fits is not blocked",
          `${runId}: ${event.error?.message}`
        )
      }
      if (!isLife) continue
      if (ending?._tag === "RunCompleted" && epoch === 1) {
        counts.lives++
        judge.require(ending.output === EXPECTED, "each signal is taken once, in order", `${runId}: ${ending.output}`)
      }
      for (const [stepId, { ref, status }] of compensation && ending?._tag !== "RunTerminated" ? steps : []) {
        const isUndone = steps.get(`${stepId}#compensate`)?.status === "completed"
        judge.require(!ref.compensable || status !== "completed" || isUndone, "undoing reaches every step", runId)
      }
    }
    return counts
  }
}

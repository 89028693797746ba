/** Feeds, states and senders that wait: what plans do with them, who reads them, and what must hold of them. */
import { Feed, State, Step } from "@runfold/core"
import { Effect, Option, Stream } from "effect"

const Output = Feed.make("output")
const Latest = State.make("latest")

const chunksOf = (token) => [`${token.trim()} begins`, `${token.trim()} ends`]

/** One chunk comes before the body's work, and one after it. */
export const emitting = (plan, token, work) => {
  const [first, last] = chunksOf(token).map((chunk) => Step.emit(Output, chunk))
  return plan.emits ? Effect.zipRight(first, Effect.zipLeft(work, last)) : work
}

export const publish = (value) => Step.publish(Latest, value.trim())

const REACTED = /^(SignalHandled|RunPaused|RunContinued|RunCompleted|RunFailed)$/

export class LiveChecks {
  readers = []

  constructor(simulation) {
    this.simulation = simulation
    this.judge = simulation.judge
  }

  /** A reader is cut off now and then, and goes on from its cursor in any process. */
  follow(runId, reader = this.readers[this.readers.push({ runId, items: [] }) - 1], reconnects = 4) {
    const { dice, world } = this.simulation
    let isConnected = true
    const read = ({ query }) =>
      Stream.runForEach(query.feed(runId, Output, { after: reader.items.at(-1)?.cursor }), (item) =>
        isConnected ? Effect.succeed(reader.items.push(item)) : Effect.interrupt
      )
    this.simulation.call((ports) => Effect.timeout(read(ports), 3000))
    world.at(world.now + dice.int(1500), () => {
      isConnected = false
      if (reconnects > 0) this.follow(runId, reader, reconnects - 1)
    })
  }

  /** To a run that will take it, and if possible one that is at work on something else. */
  signalAndWait(signal) {
    const { judge, simulation } = this
    const waiting = judge.states.filter(
      ({ ending, steps }) => !ending && [...steps.values()].some(({ wait }) => wait?.kind === "signal")
    )
    const { runId } = (waiting.find(({ owner }) => owner) ?? simulation.dice.pick(waiting))?.created ?? {}
    if (runId === undefined) return
    const id = `awaited-${++simulation.world.ids}`
    const check = () => {
      const events = judge.logs.get(runId)
      const sent = events.find((event) => event.payload === id)
      const taken = events.find((event) => event._tag === "StepCompleted" && event.signalPosition === sent.position)
      const reacted = taken && events.slice(taken.position).find(({ _tag }) => REACTED.test(_tag))
      judge.require(reacted, "a sender waits for the reaction", `${id} of ${runId}`)
      // A body may be stopped before it has seen its signal, and a run may fail without its code.
      if (!reacted || taken.parent !== undefined || reacted._tag === "RunFailed") return
      const isShown = events.some((event) => event._tag === "StatePublished" && event.value === id)
      const wasRedone = events.slice(taken.position).some(({ _tag }) => _tag === "RunReopened")
      judge.require(isShown || wasRedone, "a state shows the signal that was waited for", `${id} of ${runId}`)
    }
    simulation.call(({ control }) => Effect.timeout(control.signal(runId, signal, id, { wait: true }), 10_000), check)
  }

  checkFeed(state, items) {
    const { judge } = this
    const { runId } = state.created
    const shown = new Map()
    for (const { _tag, stepId, generation, chunk } of items) {
      if (generation === state.generation)
        shown.set(stepId, _tag === "Reset" ? [] : [...(shown.get(stepId) ?? []), chunk])
    }
    for (const [stepId, { result }] of state.steps) {
      // A body's result is a token that numbers its entry.
      const entry =
        judge.entries[Number(/^effect-(\d+)/.exec(typeof result?.output === "string" ? result.output : "")?.[1]) - 1]
      if (entry?.runId !== runId || entry.stepId !== stepId || !entry.plan.emits) continue
      const holds = String(shown.get(stepId)) === String(chunksOf(result.output))
      judge.require(
        holds,
        "a completed step's chunks are its own, and all there",
        `${stepId} of ${runId}: ${shown.get(stepId)}`
      )
    }
    for (const reader of this.readers.filter((reader) => reader.runId === runId)) {
      const holds = JSON.stringify(reader.items) === JSON.stringify(items.slice(0, reader.items.length))
      judge.require(holds, "a reader sees no gap or repeat", runId)
    }
  }

  checkState(runId, found) {
    const { judge } = this
    const events = judge.logs.get(runId)
    const latest = events.findLast((event) => event._tag === "StatePublished" && event.name === Latest.name)
    judge.require(Option.getOrUndefined(found) === latest?.value, "a state is the latest value", runId)
    const published = new Set()
    for (const { _tag, cause, after, value } of events) {
      if (_tag === "RunReopened" && cause !== "resume") published.clear()
      if (_tag !== "StatePublished" || after === undefined) continue
      judge.require(!published.has(value), "replay publishes nothing again", `${value} of ${runId}`)
      published.add(value)
    }
  }

  audit(query) {
    return Effect.forEach(this.judge.states, (state) =>
      Effect.gen(this, function* () {
        const { runId } = state.created
        this.checkFeed(state, [...(yield* Stream.runCollect(query.feed(runId, Output, { follow: false })))])
        this.checkState(runId, yield* query.state(runId, Latest))
      })
    )
  }
}

/** The `RunControl` port. */
import * as Effect from "effect/Effect"
import * as Codec from "../authoring/Codec.ts"
import type { Signal } from "../authoring/Signal.ts"
import { InvalidInput, LimitExceeded, RunEnded, RunIdConflict } from "../kernel/Errors.ts"
import { checkName } from "../kernel/Limits.ts"
import { type Reopening, terminateFailed } from "../kernel/run/Decide.ts"
import { isBeingPurged, pinOf } from "../kernel/log/Derived.ts"
import type { RunEvent } from "../kernel/log/Event.ts"
import { fold } from "../kernel/log/Fold.ts"
import { placeEvents } from "../kernel/log/Place.ts"
import type { ForkOptions, RunControlService, SignalOptions } from "./ports/RunControl.ts"
import { addressOf, post } from "../store/Notices.ts"
import { readEvents, RunLog } from "../store/RunLog.ts"
import {
  answer,
  bestEffort,
  type Engine,
  followUp,
  followUpLater,
  isolated,
  knownId,
  loadRun,
  reasonOf
} from "./Engine.ts"
import { addressIn, postTerminate, refuseIfSettled } from "./Cascades.ts"
import { purgeMatching, purgeTree } from "./Purge.ts"
import { makeFileSweep, removeOldNotices } from "./PurgedFiles.ts"

const signal = (
  { env }: Engine,
  runId: string,
  target: string | Signal<unknown>,
  value: unknown,
  options: SignalOptions = {}
) =>
  Effect.gen(function* () {
    const { limits } = env
    const name = yield* checkName("The signal's name", typeof target === "string" ? target : target?.name, limits)
    const id = yield* checkName("The signal's id", options.id ?? env.host.uuid(), limits)
    if (options.key !== undefined) yield* checkName("The signal's key", options.key, limits)
    const schema = typeof target === "string" ? undefined : target.schema
    const payload = yield* Codec.encode(`The payload of signal ${JSON.stringify(name)}`, schema, value, env.values)
    yield* knownId(env, runId)
    const address = yield* addressOf(env, runId)
    if (address.header.open && address.header.version >= limits.maxEvents) {
      return yield* new LimitExceeded({ limit: "maxEvents", max: limits.maxEvents, subject: "The run's log" })
    }
    const event = { _tag: "SignalReceived", id, signal: name, key: options.key, payload, at: env.now() } as const
    if (address.header.open && (yield* post(env, address, event, { wakeAt: event.at })) !== undefined) return
    const { state } = yield* RunLog.load(env, runId)
    // A sender that tries again, not knowing that its signal landed, is told that it did.
    if (!state.signalIds.has(id)) yield* new RunEnded({ runId, status: state.status })
  })

const terminate = (engine: Engine, runId: string, reason: string | undefined) =>
  Effect.gen(function* () {
    const { env } = engine
    yield* knownId(env, runId)
    const address = yield* addressOf(env, runId)
    let terminated = address.header.open && (yield* postTerminate(env, address, reason))
    const log = yield* RunLog.load(env, runId)
    const id = env.host.uuid()
    // The run may fail, or be resumed, between one try and the next.
    while (!terminated && !isBeingPurged(log.state) && (log.state.status === "failed" || !log.state.ending)) {
      terminated = log.state.ending
        ? yield* log.transact((state) =>
            state.status === "failed" && !isBeingPurged(state)
              ? terminateFailed(state, id, reason, env.now())
              : undefined
          )
        : yield* Effect.zipLeft(postTerminate(env, addressIn(log), reason), log.refresh())
    }
    yield* followUpLater(engine, log)
    return { terminated }
  })

const reopen = (engine: Engine, runId: string, reopening: Reopening) =>
  Effect.gen(function* () {
    const log = yield* loadRun(engine.env, runId)
    do yield* refuseIfSettled(engine.env, log)
    while (!(yield* engine.driver.reopen(log, reopening, { force: true, wait: true })))
    yield* followUp(engine, log)
    return yield* answer(engine, log.state)
  })

const fork = ({ env, catalog }: Engine, fromRunId: string, { at, version, takeOver, ...options }: ForkOptions) =>
  Effect.gen(function* () {
    const runId = yield* checkName("The fork's id", options.runId ?? env.host.uuid(), env.limits)
    yield* knownId(env, fromRunId)
    const last = (yield* addressOf(env, fromRunId)).header.version
    if (!Number.isInteger(at) || at < 1 || at > last) {
      return yield* new InvalidInput({
        message: `Cannot fork at ${at}: run ${JSON.stringify(fromRunId)} has events 1 to ${last}`
      })
    }
    const events: Array<RunEvent> = []
    yield* readEvents(env.store, fromRunId, { after: 0, upTo: at }, (event) => events.push(event))
    const { created, turn } = fold(events)
    const pin = version === undefined ? pinOf(created) : (yield* catalog.resolve(created.workflow, version)).pin
    const code = yield* Effect.option(catalog.programOf(pin))
    const transcriptPath = code._tag === "Some" ? code.value.transcriptPath?.(runId) : undefined
    const nonce = env.host.uuid()
    events[0] = { ...created, ...pin, hash: pin.hash, runId, nonce, parent: undefined, transcriptPath }
    const forked = { fromRunId, fromPosition: at, fromNonce: created.nonce, takeOver }
    events.push(...placeEvents([{ _tag: "RunForked", ...forked, at: env.now() }], at, turn))
    const { state } = yield* RunLog.create(env, events, { dueAt: null })
    if (state.created.nonce !== nonce) return yield* new RunIdConflict({ runId, workflow: state.created.workflow })
    return { runId }
  })

export const makeRunControl = (engine: Engine): RunControlService => {
  const { env } = engine
  const sweepFiles = makeFileSweep(engine)
  return {
    signal: (runId: string, target: string | Signal<any>, payload?: unknown, options?: SignalOptions) =>
      isolated(env, signal(engine, runId, target, payload, options)),
    terminate: (runId, reason) => isolated(env, terminate(engine, runId, reasonOf(reason))),
    evict: (runId, stepId) => isolated(env, reopen(engine, runId, { cause: "evict", stepId })),
    restart: (runId) =>
      isolated(env, Effect.catchTag(reopen(engine, runId, { cause: "restart" }), "StepNotFound", Effect.die)),
    fork: (runId, options) => isolated(env, fork(engine, runId, options)),
    purge: (target) =>
      isolated(
        env,
        Effect.gen(function* () {
          yield* bestEffort(Effect.zipRight(sweepFiles, removeOldNotices(env)))
          if (typeof target !== "string") return { purged: yield* purgeMatching(engine, target) }
          yield* purgeTree(engine, target)
          return { purged: [target] }
        })
      )
  }
}

/** Runs a workload on a simulated volume, and checks what a power cut after any of its operations would leave. */
import { type AppendRequest, EventStore, type EventStoreService, Headers, type StreamPage } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Random from "effect/Random"
import assert from "node:assert/strict"
import { hash } from "node:crypto"
import { setImmediate } from "node:timers/promises"
import { isDeepStrictEqual } from "node:util"
import { everything, layerOn, numbered, run } from "../support/kit.ts"
import { addition, creation } from "../support/requests.ts"
import { afterKill, afterPowerCut, type Fate, fingerprint, type FolderNode, link, newFolder, sync } from "./Volume.ts"
import { type Hooks, volumeFileSystem, volumeLock } from "./VolumeFileSystem.ts"

const HOUR = 3_600_000
const NEVER = Number.MAX_SAFE_INTEGER

type State = StreamPage | undefined
/** For each stream, its last state that was acknowledged or read, and then any that an unanswered call may have made. */
type Allowed = ReadonlyMap<string, ReadonlyArray<State>>

interface Step {
  readonly streamId: string
  readonly next: (state: State) => State
  readonly perform: (store: EventStoreService, state: State) => Effect.Effect<unknown, unknown>
}

const append = (request: AppendRequest): Step => ({
  streamId: request.streamId,
  next: (state) => ({
    header: Headers.afterAppend(state?.header, request)!,
    records: [...(state?.records ?? []), ...request.records]
  }),
  perform: (store) => store.append(request)
})

const claim = (streamId: string, now: number): Step => ({
  streamId,
  next: (state) => ({ ...state!, header: { ...state!.header, dueAt: now + 10 } }),
  perform: (store) => store.claim({ now, until: now + 10, routes: ["any"], name: streamId, limit: 1 })
})

const remove = (streamId: string): Step => ({
  streamId,
  next: () => undefined,
  perform: (store, state) => store.remove(state!.header)
})

const workload: ReadonlyArray<Step> = [
  append(creation("a", numbered(1, 2), { name: "a", dueAt: 5 })),
  claim("a", 5),
  append(addition("a", numbered(3, 5, 60), { status: "running", leaseUntil: 30 })),
  append(addition("a", [], { leaseUntil: 60 })),
  append(addition("a", numbered(6, 6), { status: "paused", dueAt: 2 * HOUR, leaseUntil: null })),
  append(creation("b", numbered(1, 1), { name: "b" })),
  append(addition("b", numbered(2, 2), { wakeAt: 70 })),
  remove("b"),
  append({ ...creation("b", numbered(7, 8), { name: "b", createdAt: 9, dueAt: 3 * HOUR }), incarnation: "second" }),
  claim("a", 2 * HOUR),
  append(addition("a", numbered(7, 7), { status: "completed", open: false, dueAt: null })),
  claim("b", 3 * HOUR)
]

/** Whatever state a stream is in, this adds to it. Its length is that of no other append, so a mix of two shows. */
const goOn = (streamId: string, state: State): Step =>
  append(
    state
      ? {
          ...addition(streamId, ['"again"'], { wakeAt: 2 * HOUR }),
          incarnation: state.header.incarnation,
          expect: { _tag: "Exact", version: state.header.version }
        }
      : creation(streamId, ['"again"'], { dueAt: 3 * HOUR })
  )

const withStore = <A, E>(volume: FolderNode, hooks: Hooks, use: (store: EventStoreService) => Effect.Effect<A, E>) =>
  Effect.provide(
    Effect.flatMap(EventStore, use),
    layerOn(volumeFileSystem(volume, hooks), { directory: "/data/store", tryLock: volumeLock })
  )

const observe = (store: EventStoreService, streamId: string, allowed: Allowed) =>
  Effect.map(store.read(streamId, everything), (page) => {
    const state = Option.getOrUndefined(page)
    const states = allowed.get(streamId) ?? []
    if (!states.some((one) => isDeepStrictEqual(one, state))) assert.deepEqual(state, states[0])
    return state
  })

const byId = (headers) => headers.toSorted((a, b) => a.streamId.localeCompare(b.streamId))

/** Every stream is in an allowed state, is listed, can be claimed if it is due, and takes another append. */
const audit = (volume: FolderNode, allowed: Allowed) =>
  withStore(volume, {}, (store) =>
    Effect.gen(function* () {
      const streamIds = [...allowed.keys()]
      const states = yield* Effect.forEach(streamIds, (streamId) => observe(store, streamId, allowed))
      const headers = states.flatMap((state) => state?.header ?? [])
      assert.deepEqual(byId(yield* store.list({ kind: "run", limit: 10 })), headers)
      for (const status of new Set(headers.map((header) => header.status))) {
        assert.deepEqual(
          byId(yield* store.list({ kind: "run", status: [status], limit: 10 })),
          headers.filter((header) => header.status === status)
        )
      }
      assert.deepEqual(
        byId(yield* store.claim({ now: NEVER - 1, until: NEVER, routes: ["any"], limit: 10 })),
        headers.filter(({ dueAt }) => dueAt !== null).map((header) => ({ ...header, dueAt: NEVER }))
      )
      for (const [index, streamId] of streamIds.entries()) {
        yield* goOn(streamId, states[index]).perform(store, states[index])
        const page = Option.getOrThrow(yield* store.read(streamId, everything))
        assert.deepEqual(page.records, [...(states[index]?.records ?? []), '"again"'])
      }
    })
  )

const chance = (seed: string): Fate => {
  const random = Random.make(seed)
  return (pending) => {
    const kept = pending.filter(() => Effect.runSync(random.next) < 0.7)
    return kept.length < 2 ? kept : [...Effect.runSync(random.shuffle(kept))]
  }
}

const fatesOf = (seed: string): Record<string, Fate> => ({
  "nothing unsynced": () => [],
  "content but no names": (pending, type) => (type === "File" ? pending : []),
  "names but no content": (pending, type) => (type === "File" ? [] : pending),
  "content in reverse order": (pending, type) => (type === "File" ? pending.toReversed() : pending),
  [`a random part, seed "${seed}"`]: chance(seed)
})

/** The volume just after one operation. */
export interface Moment {
  readonly story: string
  readonly volume: FolderNode
  readonly allowed: Allowed
  /** Whether a sync has been skipped by now. */
  readonly tainted: boolean
  /** The stream being written. */
  readonly streamId: string
}

const beginning: Moment = {
  story: "",
  volume: newFolder(),
  allowed: new Map([
    ["a", [undefined]],
    ["b", [undefined]]
  ]),
  tainted: false,
  streamId: "a"
}

const storeFolder = (volume: FolderNode) => volume.cached.get("data").cached.get("store")

/** Runs one process from a moment on, and yields each moment that it passes through. */
const record = async (from: Moment, hooks: Hooks, program): Promise<Array<Moment>> => {
  const volume = afterKill(from.volume)
  const moments: Array<Moment> = []
  let { allowed, tainted, streamId } = from
  const mark = (what: string) => {
    tainted ||= what.startsWith("skipped")
    const story = `${from.story}operation ${moments.length + 1} (${what})`
    moments.push({ story, volume: afterKill(volume), allowed, tainted, streamId })
  }
  const settle = (state: State, what: string) => {
    allowed = new Map(allowed).set(streamId, [state])
    mark(what)
    return state
  }
  const look = (store: EventStoreService) =>
    Effect.map(observe(store, streamId, allowed), (state) => settle(state, "a read"))
  const play = (store: EventStoreService, step: Step): Effect.Effect<unknown, unknown> =>
    Effect.gen(function* () {
      streamId = step.streamId
      const [before] = allowed.get(streamId)!
      const after = step.next(before)
      allowed = new Map(allowed).set(streamId, [before, after])
      const answer = yield* Effect.either(step.perform(store, before))
      if (Either.isRight(answer)) {
        settle(after, "an acknowledgement")
        // The system stores `index/complete` in time. Until then a start rebuilds the index, which would hide its faults.
        return sync(storeFolder(volume).cached.get("index"))
      }
      assert.equal(answer.left._tag, "StoreUnavailable")
      return isDeepStrictEqual(yield* look(store), after) || (yield* play(store, step))
    })
  const session = (use) => withStore(volume, { ...hooks, onChange: mark }, use)
  await run(program({ session, play, look, volume }))
  return moments
}

/** The workload, and then a start with the index deleted. */
export const firstProcess = (hooks: Hooks) =>
  record(beginning, hooks, ({ session, play, volume }) =>
    Effect.gen(function* () {
      yield* session((store) => Effect.forEach(workload, (step) => play(store, step)))
      const folder = storeFolder(volume)
      link(folder, "index", undefined)
      sync(folder)
      yield* session(() => Effect.void)
    })
  )

/** The workload's first steps and its removal, with each failed call looked into and tried again. */
export const persistentProcess = (hooks: Hooks) =>
  record(beginning, hooks, ({ session, play }) =>
    Effect.retry(
      session((store) => Effect.forEach(workload.slice(0, 8), (step) => play(store, step))),
      { times: 1 }
    )
  )

/** After a kill: reads the stream that was being written, and appends to it. */
export const nextProcess = (killed: Moment, hooks: Hooks) =>
  record(
    { ...killed, story: `a kill after ${killed.story}, and the next process's ` },
    hooks,
    ({ session, play, look }) =>
      session((store) => Effect.flatMap(look(store), (state) => play(store, goOn(killed.streamId, state))))
  )

export class Auditor {
  /** Many cuts leave the same disk, with the same promises made. */
  private readonly passed = new Set<string>()

  /** Yields what went wrong at the first moment where a power cut breaks a promise. */
  async firstLoss(moments: ReadonlyArray<Moment>): Promise<string | undefined> {
    for (const { story, volume, allowed } of moments) {
      // The simulated disk never waits, and would starve the test runner's own messages.
      await setImmediate()
      const promised = JSON.stringify([...allowed])
      for (const [kept, fate] of Object.entries(fatesOf(story.replace(/ \(.*?\)/g, "")))) {
        const disk = afterPowerCut(volume, fate)
        const key = hash("sha256", promised + fingerprint(disk))
        if (this.passed.has(key)) continue
        const loss = await run(audit(disk, allowed)).catch((error) => error.message)
        if (loss) return `A power cut after ${story} that keeps ${kept}: ${loss}`
        this.passed.add(key)
      }
    }
    return undefined
  }
}

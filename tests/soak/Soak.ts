/** The soak of one store: a client feeds runs to workers in slices, with a fault after each, and then all is audited. */
import { EventStore, type StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Option from "effect/Option"
import { EventEmitter, once, setMaxListeners } from "node:events"
import { appendFileSync, mkdirSync } from "node:fs"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { startOwnPostgres } from "../support/postgres.ts"
import { startProxy } from "../support/proxy.ts"
import { audit, heapFloors, type StoredRun } from "./Audit.ts"
import { Fleet, type Work } from "./Fleet.ts"
import { openLedger, readLedger } from "./Ledger.ts"
import { clientStoreLayer, engineLayer, type Place, storeLayer } from "./Node.ts"
import { drive, makeWorkflows, patiently } from "./Workload.ts"

/** For each store. Only a server can be restarted or have its connections dropped. */
export interface Size {
  readonly runs: number
  readonly workers: number
  readonly kills: number
  readonly stalls: number
  readonly restarts: number
  readonly drops: number
}

export interface Report {
  readonly counts: Readonly<Record<string, number>>
  readonly heapMiB: { readonly early: number; readonly late: number }
  readonly findings: Readonly<Record<string, ReadonlyArray<string>>>
}

type Fault = "kills" | "stalls" | "restarts" | "drops"

/** Runs that the client has open at once. */
const WINDOW = 150
/** With no run ending for this long, those that are left are stuck. This is what bounds a soak. */
const PATIENCE_MS = 60_000
/** After the warm-up, code is still being compiled and bounded caches are still filling. */
const HEAP_ALLOWANCE_MIB = 4

/** Each kind is spread evenly over the soak. */
const planOf = (size: Size, kinds: ReadonlyArray<Fault>): Array<Fault> =>
  kinds
    .flatMap((kind) => Array.from({ length: size[kind] }, (_, index) => ({ kind, at: (index + 0.5) / size[kind] })))
    .toSorted((a, b) => a.at - b.at)
    .map(({ kind }) => kind)

const startServer = async () => {
  const postgres = await startOwnPostgres()
  const proxy = await startProxy(postgres.url)
  let drops = 0
  return {
    url: proxy.url,
    restart: postgres.restart,
    // By turns: the network resets all connections, the server ends all, and the answer to one commit is lost.
    drop: async () =>
      [proxy.cut, postgres.dropConnections, () => proxy.loseAnswerTo("runfold_append")][drops++ % 3]?.(),
    close: () => proxy.close().then(postgres.close)
  }
}

const storedRuns = Effect.gen(function* () {
  const store = yield* EventStore
  const headers: ReadonlyArray<StreamHeader> = yield* store.list({ kind: "run", limit: Number.MAX_SAFE_INTEGER })
  const load = (header: StreamHeader) =>
    Effect.gen(function* () {
      const records: Array<string> = []
      while (records.length < header.version) {
        const page = yield* store.read(header.streamId, { after: records.length, limit: 1000 })
        records.push(...Option.getOrThrow(page).records)
      }
      return { header, records } satisfies StoredRun
    })
  return yield* Effect.forEach(headers, load, { concurrency: 8 })
})

const storedLedgers = Effect.flatMap(EventStore, (store) => patiently(store.list({ kind: "quota", limit: 100 })))

/** Clean-up goes on after a run has ended: its parent is woken, its descendants are ended, its permits are returned. */
const hasWorkLeft = Effect.gen(function* () {
  const store = yield* EventStore
  const due = yield* patiently(store.list({ kind: "run", dueBy: Number.MAX_SAFE_INTEGER, limit: 1 }))
  return due.length > 0 || (yield* storedLedgers).length > 0
})

export const soak = async (store: Place["store"], size: Size, script: string, directory: string): Promise<Report> => {
  mkdirSync(directory)
  const [ledger, log] = [join(directory, "ledger"), join(directory, "log")]
  const server = store === "postgres" ? await startServer() : undefined
  const place = { store, location: server?.url ?? join(directory, "store") }
  const note = openLedger(ledger)
  const workflows = makeWorkflows(note)
  const toLog = Logger.map(Logger.logfmtLogger, (line) => appendFileSync(log, `${line}\n`))
  const client = ManagedRuntime.make(
    Layer.provide(engineLayer(clientStoreLayer(place), workflows, note), Logger.replace(Logger.defaultLogger, toLog))
  )
  const observer = ManagedRuntime.make(storeLayer(place))
  const sampleEvery = Math.ceil(size.runs / 50) + 10
  const fleet = new Fleet(script, { place, ledger, sampleEvery }, log, size.workers)

  const giveUp = new AbortController()
  const { signal } = giveUp
  setMaxListeners(0, signal)
  const watchdog = setTimeout(() => giveUp.abort(), PATIENCE_MS)
  const progress = new EventEmitter().setMaxListeners(0)
  const wrong: Array<string> = []
  const injected = { kills: 0, stalls: 0, restarts: 0, drops: 0 }
  const open = new Set<number>()
  let started = 0

  const until = async (holds: () => boolean) => {
    while (!holds()) await once(progress, "ended", { signal })
  }
  /** Until the first `count` runs have all ended. */
  const untilEnded = (count: number) => until(() => started >= count && [...open].every((n) => n >= count))
  const startUpTo = async (total: number) => {
    while (started < total) {
      await until(() => open.size < WINDOW)
      const n = started++
      open.add(n)
      void client
        .runPromise(drive(workflows, n))
        .catch((error: unknown) => `the client of run ${n} failed: ${String(error)}`)
        .then((fault) => {
          if (signal.aborted) return
          if (fault !== undefined) wrong.push(fault)
          open.delete(n)
          watchdog.refresh()
          progress.emit("ended")
        })
    }
  }
  const inject: Record<Fault, (work: Work) => Promise<unknown>> = {
    kills: (work) => fleet.kill(work, signal),
    stalls: (work) => fleet.stall(work, signal),
    restarts: (work) => work.give().then(server?.restart),
    drops: (work) => work.give().then(server?.drop)
  }

  try {
    const plan = planOf(size, server ? ["kills", "stalls", "restarts", "drops"] : ["kills", "stalls"])
    for (const [index, fault] of plan.entries()) {
      const total = Math.ceil((size.runs * (index + 1)) / (plan.length + 1))
      await inject[fault]({ give: () => startUpTo(total), untilDone: () => untilEnded(total) })
      injected[fault]++
      watchdog.refresh()
    }
    await startUpTo(size.runs)
    await fleet.untilNoneIsStopped(signal)
    await untilEnded(size.runs)
    while (await observer.runPromise(hasWorkLeft, { signal })) await sleep(200, undefined, { signal })
  } catch (error) {
    if (!signal.aborted) throw error
  } finally {
    clearTimeout(watchdog)
    giveUp.abort()
    await Promise.all([fleet.close(), client.dispose(), observer.dispose()])
  }

  // Through a store that has just been opened, so that no cache answers for the disk.
  const runs = await Effect.runPromise(Effect.provide(storedRuns, storeLayer(place)))
  const ledgers = await Effect.runPromise(Effect.provide(storedLedgers, storeLayer(place)))
  await server?.close()
  const { counts, findings } = audit(readLedger(ledger), runs)
  const ended = started - open.size
  if (ended < size.runs) findings.stuck.push(`the client saw ${ended} of ${size.runs} runs end`)
  const heapMiB = heapFloors(fleet.heapSamples.map((bytes) => bytes / 2 ** 20))
  const isFlat = heapMiB.late - heapMiB.early <= HEAP_ALLOWANCE_MIB
  const leaks = isFlat ? [] : [`the heap of the worker that was never killed, in bytes: ${fleet.heapSamples.join(" ")}`]
  return {
    counts: { runs: ended, ...injected, ...counts },
    heapMiB,
    findings: {
      ...findings,
      permits: ledgers.map(({ streamId }) => `${streamId} is left`),
      wrong,
      deaths: fleet.deaths,
      leaks
    }
  }
}

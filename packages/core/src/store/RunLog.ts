/**
 * One run's log, for anyone but its owner's turn. `transact` is the load-decide-append loop: it appends at an exact version,
 * and on a conflict reads the tail, folds it and decides again. It serves one caller at a time.
 */
import * as Effect from "effect/Effect"
import type { HostService } from "../Host.ts"
import { RunNotFound, RunTooLarge } from "../kernel/Errors.ts"
import type { Change } from "../kernel/log/Change.ts"
import type { RunEvent } from "../kernel/log/Event.ts"
import type { Accumulator } from "../kernel/log/Accumulator.ts"
import { fold, initial } from "../kernel/log/Fold.ts"
import { FoldedLog, type TailPage, type TailRequest } from "../kernel/log/FoldedLog.ts"
import { valueIn } from "../kernel/log/Format.ts"
import { afterAppend } from "../kernel/log/Headers.ts"
import { identityOf, indexOf, streamIdOf } from "../kernel/log/Index.ts"
import { labelsAfter } from "../kernel/log/Labels.ts"
import { whyUnreadable } from "../kernel/log/Readable.ts"
import { encodeRecord } from "../kernel/log/Record.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import type { Json } from "../kernel/log/Value.ts"
import { withCompanions } from "./Companions.ts"
import { type AppendRequest, type EventStoreService, type StreamHeader } from "./EventStore.ts"
import { type LogError, readEvents, readPage } from "./Events.ts"
import { readGeneration } from "./Generation.ts"
import { relabel } from "./LabelIndex.ts"
import type { MemoryBudget } from "./MemoryBudget.ts"
import { READ_PAGE } from "./Paging.ts"
import { retryBlip } from "./Retries.ts"

export { type LogError, readEvents, readPage }

export interface LogEnv {
  readonly store: EventStoreService
  readonly host: HostService
  readonly memory: MemoryBudget
  /** The time by the layer's `Clock`. */
  readonly now: () => number
}

export interface LoadOptions {
  /** The position of the last event to fold. */
  readonly upTo?: number | undefined
  /** For a caller that needs no step's result. Otherwise they are kept for as long as the memory budget allows. */
  readonly withoutValues?: boolean
}

export const WITHOUT_VALUES: LoadOptions = { withoutValues: true }

export class RunLog extends FoldedLog {
  private constructor(
    private readonly env: LogEnv,
    accumulator: Accumulator,
    header: StreamHeader
  ) {
    super(accumulator, header)
  }

  static load(env: LogEnv, runId: string, { upTo, withoutValues }: LoadOptions = {}): Effect.Effect<RunLog, LogError> {
    const load = Effect.suspend(() => {
      const memory = env.memory.share()
      let log: RunLog | undefined
      const read = readGeneration(env.store, runId, upTo, (event, record, header) => {
        log ??= new RunLog(env, initial(event as RunState["created"]), header)
        if (withoutValues) log.dropValues()
        log.add(event, record.length)
        if (memory.resize(log.keptBytes)) return
        // Giving all back at once lets the last of several large loads succeed.
        log.dropValues()
        memory.resize(0)
      })
      return read.pipe(
        Effect.ensuring(Effect.sync(() => memory.resize(0))),
        Effect.flatMap((header) => (log ? Effect.succeed(Object.assign(log, { header })) : new RunNotFound({ runId })))
      )
    })
    return retryBlip(load)
  }

  /** Starts a stream with these events. If the id is taken, loads that run instead: its `nonce` tells which it is. */
  static create(
    env: LogEnv,
    events: ReadonlyArray<RunEvent>,
    patch?: Change["patch"]
  ): Effect.Effect<RunLog, LogError> {
    return Effect.suspend(() => {
      const state = fold(events) as Accumulator
      const { runId, nonce } = state.created
      const request: AppendRequest = {
        streamId: streamIdOf(runId),
        incarnation: nonce,
        expect: { _tag: "New", header: Object.assign(identityOf(state), indexOf(state), patch) },
        records: events.map(encodeRecord),
        now: state.updatedAt
      }
      const log = new RunLog(env, state, afterAppend(undefined, request) as StreamHeader)
      for (const record of request.records) log.bytes += record.length
      const create = retryBlip(env.store.append(request)).pipe(
        Effect.as(log),
        Effect.catchTag("AppendConflict", () => RunLog.load(env, runId))
      )
      return withCompanions(env, state, create, ({ header }) => header.incarnation === nonce)
    })
  }

  tooLarge(): RunTooLarge {
    return new RunTooLarge({ runId: this.state.created.runId, bytes: this.bytes, memoryBudget: this.env.memory.max })
  }

  /** Why no code can be replayed on this fold, in a process with these keys. */
  whyNotReplayable(keyIds: ReadonlyArray<string>) {
    return whyUnreadable(this.state, keyIds) ?? (this.isPartial ? this.tooLarge() : undefined)
  }

  append(request: AppendRequest): ReturnType<EventStoreService["append"]> {
    const append = Effect.suspend(() => this.env.store.append(request))
    const [before, after] = [this.state.labels, labelsAfter(this.state.labels, this.draftsOf(request))]
    return after === before ? append : relabel(this.env, this.header, { before, after }, append)
  }

  readTail({ after, close }: TailRequest, upTo?: number): Effect.Effect<TailPage, LogError> {
    const read = readPage(this.env.store, this.state.created.runId, {
      after,
      upTo,
      incarnation: this.header.incarnation
    })
    return close ? Effect.zipRight(Effect.ignore(this.append(close)), read) : read
  }

  payloadAt(position: number): Effect.Effect<Json, LogError> {
    const read = this.readTail({ after: position - 1, close: undefined }, position)
    return Effect.map(read, ({ entries: [entry] }) => (entry && valueIn(entry.event)) ?? null)
  }

  /** Folds the tail as far as it went at the first read. Yields whether the pending batch was in it. */
  private catchUp(request: TailRequest, upTo?: number): Effect.Effect<boolean, LogError> {
    return Effect.flatMap(retryBlip(this.readTail(request, upTo)), (page) => {
      const hasLanded = this.caughtUp(page)
      if (this.keptBytes > this.env.memory.max) this.dropValues()
      const { position: after } = this.state
      const end = Math.min(upTo ?? Infinity, page.header.version)
      if (after >= end || page.entries.length === 0) return Effect.succeed(hasLanded)
      return Effect.map(this.catchUp({ after, close: undefined }, end), (later) => later || hasLanded)
    })
  }

  /** Folds what others have appended. */
  refresh(): Effect.Effect<void, LogError> {
    return Effect.suspend(() => this.catchUp({ after: this.state.position, close: undefined }))
  }

  /**
   * The same for a fold that has lain unused. Yields `false` if it is no longer a beginning of the stored log, as after a
   * purge or a restored backup, or if it is so far behind that a load costs less.
   */
  rejoin(): Effect.Effect<boolean, LogError> {
    const { position, generationStart, updatedAt } = this.state
    return retryBlip(this.readTail({ after: position - 1, close: undefined })).pipe(
      Effect.flatMap(({ header, entries: [last, ...entries] }) => {
        const isFarBehind = header.version - position > position - generationStart + READ_PAGE
        if (last?.event.at !== updatedAt || isFarBehind) return Effect.succeed(false)
        this.caughtUp({ header, entries })
        return Effect.map(this.state.position < header.version ? this.refresh() : Effect.void, () => !this.isPartial)
      }),
      Effect.catchTag("RunNotFound", () => Effect.succeed(false))
    )
  }

  /** Yields whether the batch is in the log. */
  private send(request: AppendRequest): Effect.Effect<boolean, LogError> {
    return retryBlip(this.append(request)).pipe(
      Effect.map(() => this.landed()),
      Effect.as(true),
      Effect.catchTag("AppendConflict", () => this.catchUp(this.conflicted(this.env.now())))
    )
  }

  /** Yields `false` if `decide` chose to append nothing. The drafts become the log's events, so they serve only once. */
  transact(decide: (state: RunState) => Change | undefined): Effect.Effect<boolean, LogError> {
    return Effect.suspend(() => {
      // An earlier call was cut off, and its batch may still land.
      if (this.pending) return Effect.zipRight(this.send(this.pending), this.transact(decide))
      const change = decide(this.state)
      if (change === undefined) return Effect.succeed(false)
      const sent = this.send(this.prepare(change, this.env.now()))
      return Effect.flatMap(sent, (hasLanded) => (hasLanded ? Effect.succeed(true) : this.transact(decide)))
    })
  }
}

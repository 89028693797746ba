/**
 * One run's stream and its fold. `transact` is the load-decide-append loop: it appends at an exact version, and on a
 * conflict reads the tail, folds it and decides again.
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import { RunNotFound } from "../kernel/Errors.ts"
import type { Change, Draft } from "../kernel/run/Decide.ts"
import type { RunEvent } from "../kernel/log/Event.ts"
import { type Accumulator, evolve, fold, initial } from "../kernel/log/Fold.ts"
import { identityOf, IMPORTING, indexOf, streamIdOf } from "../kernel/log/Index.ts"
import { place, turnAfter } from "../kernel/log/Place.ts"
import { decodeEvent, encodeDraft, encodeRecord, type RecordError } from "../kernel/log/Record.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import {
  type AppendDone,
  asEffect,
  directAppendOf,
  type Done,
  onFiber,
  type Refs,
  type Stop,
  withRefs
} from "./Calls.ts"
import {
  type AppendConflict,
  type AppendRequest,
  type EventStoreService,
  StoreCorrupt,
  type StoreError,
  type StreamHeader
} from "./EventStore.ts"
import { afterAppend } from "../kernel/log/Headers.ts"
import { type Job, Jobs } from "./Jobs.ts"
import { readRange, type ReadRange } from "./Paging.ts"

export type LogError = RunNotFound | StoreError

export interface LogEnv {
  readonly store: EventStoreService
  /** The time by the layer's `Clock`. */
  readonly now: () => number
}

/** Its drafts become the log's events, so they serve no other transaction that lands. */
export interface Transaction extends Change {
  /** Called once the events are known to be in the log, even if the transaction's caller has gone by then. */
  readonly onCommit?: (() => void) | undefined
}

interface Batch {
  readonly request: AppendRequest
  /** The position before the first. */
  readonly after: number
  readonly drafts: ReadonlyArray<Draft>
  readonly onCommit: (() => void) | undefined
  committed: boolean
}

/** A blip needs no more. Callers that can wait out an outage retry around this. */
const BLIP_RETRIES = 2

export const retryBlip = <A, E extends { readonly _tag: string }>(effect: Effect.Effect<A, E>): Effect.Effect<A, E> => {
  const attempt = (left: number): Effect.Effect<A, E> =>
    Effect.catchAll(effect, (error) =>
      error._tag === "StoreUnavailable" && left > 0 ? attempt(left - 1) : Effect.fail(error)
    )
  return attempt(BLIP_RETRIES)
}

/** Gives a range of a run's events to `onEvent`, and yields the header. */
export const readEvents = (
  store: EventStoreService,
  runId: string,
  range: ReadRange,
  onEvent: (event: RunEvent, record: string) => void
): Effect.Effect<StreamHeader, LogError> => {
  const streamId = streamIdOf(runId)
  const read = readRange(store, streamId, range, (record, position): RecordError | undefined => {
    const event = decodeEvent(streamId, position, record)
    if (Either.isLeft(event)) return event.left
    if ((position === 1) !== (event.right._tag === "RunCreated")) {
      const message = `Record ${position} of stream ${JSON.stringify(streamId)} is out of place: ${event.right._tag}`
      return new StoreCorrupt({ streamId, position, message })
    }
    onEvent(event.right, record)
    return undefined
  })
  return Effect.flatMap(read, (header): Effect.Effect<StreamHeader, LogError> => {
    if (header?.status !== IMPORTING) return header ? Effect.succeed(header) : new RunNotFound({ runId })
    const message = `Run ${JSON.stringify(runId)} is only partly imported. Import its file again if that was cut off`
    return new StoreCorrupt({ streamId, message })
  })
}

export type Decide = (state: RunState) => Transaction | undefined

const APPENDED = Exit.succeed(true)
const DECLINED = Exit.succeed(false)

export class RunLog {
  private readonly jobs = new Jobs()
  /** An append whose outcome is not known yet. Nothing else is decided until it is. */
  private pending: Batch | undefined
  /** Sees each event after the fold has. */
  onEvent: ((event: RunEvent) => void) | undefined

  private constructor(
    private readonly env: LogEnv,
    private readonly accumulator: Accumulator,
    /** As last read or written here. Claims and other processes' heartbeats may have moved its times since. */
    public header: StreamHeader
  ) {}

  static load(env: LogEnv, runId: string, upTo?: number): Effect.Effect<RunLog, LogError> {
    return retryBlip(
      Effect.suspend(() => {
        let state: Accumulator | undefined
        const read = readEvents(env.store, runId, { after: 0, upTo }, (event) => {
          if (event._tag === "RunCreated") state = initial(event)
          else if (state) evolve(state, event)
        })
        return Effect.flatMap(read, (header) =>
          state ? Effect.succeed(new RunLog(env, state, header)) : Effect.fail(new RunNotFound({ runId }))
        )
      })
    )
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
      return retryBlip(env.store.append(request)).pipe(
        Effect.map(() => new RunLog(env, state, afterAppend(undefined, request) as StreamHeader)),
        Effect.catchTag("AppendConflict", () => RunLog.load(env, runId))
      )
    })
  }

  get state(): RunState {
    return this.accumulator
  }

  /** The version up to which a change is no news: it is folded, or this log's next append will meet it. */
  get reach(): number {
    return this.state.position + (this.pending?.drafts.length ?? 0)
  }

  /** An append is under way, and will meet whatever the fold lacks. */
  get isAppending(): boolean {
    return this.pending !== undefined && !this.jobs.isEmpty
  }

  private get headerAtFold(): StreamHeader {
    const { position: version } = this.state
    return this.header.version === version ? this.header : { ...this.header, version }
  }

  private apply(event: RunEvent): void {
    evolve(this.accumulator, event)
    this.onEvent?.(event)
  }

  private confirm(batch: Batch): void {
    this.pending = undefined
    batch.committed = true
    batch.onCommit?.()
  }

  private readTail(upTo?: number): Effect.Effect<void, LogError> {
    return Effect.suspend(() => {
      const { created, position } = this.state
      const range = { after: position, upTo, incarnation: this.header.incarnation }
      const read = readEvents(this.env.store, created.runId, range, (event, record) => {
        this.apply(event)
        const batch = this.pending
        if (batch === undefined) return
        // The record at a pending batch's place tells whether its acknowledgement was lost or the batch was.
        const index = event.position - batch.after - 1
        if (batch.request.records[index] !== record) this.pending = undefined
        else if (index === batch.drafts.length - 1) this.confirm(batch)
      })
      return Effect.map(read, (header) => void (this.header = header))
    })
  }

  /** Folds what others have appended, up to a position if one is given. */
  refresh(upTo?: number): Effect.Effect<void, LogError> {
    return withRefs((refs, done) => {
      const read = onFiber(refs, retryBlip(this.readTail(upTo)))
      return this.jobs.add((job) => job.call(read, (exit) => job.finish(exit)), done)
    })
  }

  private land(batch: Batch): void {
    this.header = afterAppend(this.headerAtFold, batch.request) ?? this.header
    const { state } = this
    for (const draft of batch.drafts) this.apply(place(draft, state.position + 1, turnAfter(state.turn, draft)))
    this.confirm(batch)
  }

  private prepare({ events: drafts, patch, onCommit }: Transaction): Batch {
    const { streamId, incarnation } = this.header
    const after = this.state.position
    let { turn } = this.state
    const records = drafts.map((draft) => encodeDraft(draft, (turn = turnAfter(turn, draft))))
    const expect = { _tag: "Exact", version: after } as const
    const now = this.env.now()
    const request = patch
      ? { streamId, incarnation, expect, records, now, patch }
      : { streamId, incarnation, expect, records, now }
    return { request, after, drafts, onCommit, committed: false }
  }

  private send(refs: Refs, request: AppendRequest, done: AppendDone): Stop {
    const { store } = this.env
    const append = directAppendOf(store)
    return append ? append(request, done) : onFiber(refs, store.append(request))(done)
  }

  /** `transact` in callback form. */
  commit(decide: Decide, refs: Refs, done: Done<boolean, LogError>): Stop {
    let mine: Batch | undefined
    let blips = 0
    const recover = (job: Job<boolean, LogError>, cause: Cause.Cause<LogError | AppendConflict>): void => {
      const [error] = Cause.failures(cause)
      const tag = error?._tag
      if (tag === "StoreUnavailable" && blips++ < BLIP_RETRIES) return next(job)
      if (tag !== "AppendConflict") return job.finish(Exit.failCause(cause as Cause.Cause<LogError>))
      job.call(onFiber(refs, this.readTail()), (exit) => {
        if (Exit.isFailure(exit)) return recover(job, exit.cause)
        this.pending = undefined
        next(job)
      })
    }
    const next = (job: Job<boolean, LogError>): void => {
      if (mine?.committed) return job.finish(APPENDED)
      if (this.pending === undefined) {
        const transaction = decide(this.state)
        if (transaction === undefined) return job.finish(DECLINED)
        mine = this.pending = this.prepare(transaction)
      }
      // Sending a batch again is safe: at an exact version it can land only once.
      const batch = this.pending
      job.call(
        (answer: AppendDone) => this.send(refs, batch.request, answer),
        (exit) => {
          if (exit._tag === "Failure") return recover(job, exit.cause)
          this.land(batch)
          next(job)
        }
      )
    }
    return this.jobs.add(next, done)
  }

  /** Yields `false` if `decide` chose to append nothing. */
  transact(decide: Decide): Effect.Effect<boolean, LogError> {
    return withRefs((refs, done) => this.commit(decide, refs, done))
  }

  /** Interrupts every commit and refresh that is under way. The next one finds out what became of an append. */
  interrupt(): void {
    this.jobs.stopAll()
  }

  /** Waits for those that are under way now. */
  idle(): Effect.Effect<void> {
    return this.jobs.isEmpty ? Effect.void : asEffect((done) => this.jobs.add((job) => job.finish(Exit.void), done))
  }
}

/**
 * One run's stream and its fold. `transact` is the load-decide-append loop: it appends at an exact version, and on a
 * conflict reads the tail, folds it and decides again.
 */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { RunNotFound } from "../Errors.ts"
import type { Change, Draft } from "../log/Decide.ts"
import type { RunEvent } from "../log/Event.ts"
import { type Accumulator, evolve, fold, initial } from "../log/Fold.ts"
import { identityOf, indexOf, streamIdOf } from "../log/Index.ts"
import { decodeEvent, encodeRecord, type RecordError } from "../log/Record.ts"
import type { RunState } from "../log/RunState.ts"
import {
  type AppendConflict,
  type AppendRequest,
  type EventStoreService,
  StoreCorrupt,
  type StoreError,
  type StreamHeader
} from "./EventStore.ts"
import { afterAppend } from "./Headers.ts"
import { Mutex } from "./Mutex.ts"
import { readRange, type ReadRange } from "./Paging.ts"

export type LogError = RunNotFound | StoreError

export interface LogEnv {
  readonly store: EventStoreService
  readonly now: () => number
}

export interface Transaction extends Change {
  /** Called once the events are known to be in the log, even if the transaction's caller has gone by then. */
  readonly onCommit?: (() => void) | undefined
}

interface Batch {
  readonly request: AppendRequest
  readonly events: ReadonlyArray<RunEvent>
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

// Here and on the rest of a commit's path, `Object.assign` is several times faster than a spread of mixed shapes.
export const placeEvents = (drafts: ReadonlyArray<Draft>, position: number, turn: number): Array<RunEvent> =>
  drafts.map((draft) =>
    Object.assign({}, draft, { turn: draft._tag === "TurnStarted" ? ++turn : turn, position: ++position })
  )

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
  return Effect.flatMap(read, (header) => (header ? Effect.succeed(header) : Effect.fail(new RunNotFound({ runId }))))
}

export class RunLog {
  private readonly lock = new Mutex()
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
    return this.state.position + (this.pending?.events.length ?? 0)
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
        const index = event.position - (batch.events[0]?.position ?? 0)
        if (batch.request.records[index] !== record) this.pending = undefined
        else if (index === batch.events.length - 1) this.confirm(batch)
      })
      return Effect.map(read, (header) => void (this.header = header))
    })
  }

  /** Folds what others have appended, up to a position if one is given. */
  refresh(upTo?: number): Effect.Effect<void, LogError> {
    return this.lock.hold(retryBlip(this.readTail(upTo)))
  }

  private land(batch: Batch): void {
    this.header = afterAppend(this.headerAtFold, batch.request) ?? this.header
    for (const event of batch.events) this.apply(event)
    this.confirm(batch)
  }

  private prepare({ events: drafts, patch, onCommit }: Transaction): Batch {
    const { position, turn } = this.state
    const events = placeEvents(drafts, position, turn)
    const request: AppendRequest = {
      streamId: this.header.streamId,
      incarnation: this.header.incarnation,
      expect: { _tag: "Exact", version: position },
      records: events.map(encodeRecord),
      ...(patch && { patch }),
      now: this.env.now()
    }
    return { request, events, onCommit, committed: false }
  }

  /** Yields `false` if `decide` chose to append nothing. */
  transact(decide: (state: RunState) => Transaction | undefined): Effect.Effect<boolean, LogError> {
    let mine: Batch | undefined
    let blips = 0
    const afterError = (error: LogError | AppendConflict): Effect.Effect<boolean, LogError> => {
      if (error._tag === "AppendConflict") {
        const read = Effect.map(this.readTail(), () => void (this.pending = undefined))
        return Effect.matchEffect(read, { onSuccess: next, onFailure: afterError })
      }
      return error._tag === "StoreUnavailable" && blips++ < BLIP_RETRIES ? next() : Effect.fail(error)
    }
    const next = (): Effect.Effect<boolean, LogError> => {
      if (mine?.committed) return Effect.succeed(true)
      if (this.pending === undefined) {
        const transaction = decide(this.state)
        if (transaction === undefined) return Effect.succeed(false)
        mine = this.pending = this.prepare(transaction)
      }
      // Sending a batch again is safe: at an exact version it can land only once.
      const batch = this.pending
      const onSuccess = () => {
        this.land(batch)
        return next()
      }
      return Effect.matchEffect(this.env.store.append(batch.request), { onSuccess, onFailure: afterError })
    }
    return this.lock.hold(
      Effect.suspend(() => {
        blips = 0
        return next()
      })
    )
  }
}

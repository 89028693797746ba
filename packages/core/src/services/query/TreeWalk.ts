/**
 * Reads the events of a run and its descendants. There is no global sequence, so a cursor holds a position for each run
 * that was open at that point, and a late commit is never skipped.
 */
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Exit from "effect/Exit"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Scope from "effect/Scope"
import { InvalidInput } from "../../kernel/Errors.ts"
import type { RunEvent } from "../../kernel/log/Event.ts"
import { streamIdOf } from "../../kernel/log/Index.ts"
import type { TreeEvent } from "../ports/Results.ts"
import { type LogError, readPage } from "../../store/RunLog.ts"
import { retryBlip } from "../../store/Retries.ts"
import type { Env } from "../../Env.ts"
import { outlastOutage } from "../../store/Retries.ts"
import { tokenCodec } from "./Token.ts"

/** The last position given, the parent's id, and the depth. */
const Place = Schema.Tuple(Schema.NonNegativeInt, Schema.NullOr(Schema.String), Schema.NonNegativeInt)
type Cursor = HashMap.HashMap<string, typeof Place.Type>

const token = tokenCodec("a cursor of an event", Schema.HashMap({ key: Schema.String, value: Place }))

export const startOf = (runId: string, after: string | undefined): Either.Either<Cursor, InvalidInput> =>
  after === undefined
    ? Either.right(HashMap.make([runId, [0, null, 0] as const]))
    : Either.filterOrLeft(
        token.decode(after),
        (cursor) => Option.exists(HashMap.get(cursor, runId), ([, parent]) => parent === null),
        () => new InvalidInput({ message: "`after` is a cursor of another run's events" })
      )

export class TreeWalk {
  private readonly dirty = new Set<string>()
  /** The runs that may have entered or left the cursor since the watches were updated. */
  private readonly moved: Set<string>
  private readonly watches = new Map<string, Scope.CloseableScope>()
  /** Reopenings that have been held back for a round. */
  private readonly deferred = new Map<string, number>()
  private readonly changed = Effect.unsafeMakeLatch()

  constructor(
    private readonly env: Env,
    private cursor: Cursor,
    private readonly follow: boolean,
    private readonly emit: (event: TreeEvent) => Effect.Effect<unknown>
  ) {
    this.moved = new Set(HashMap.keys(cursor))
  }

  private placeOf(runId: string) {
    return Option.getOrUndefined(HashMap.get(this.cursor, runId))
  }

  private markAll(): void {
    for (const runId of HashMap.keys(this.cursor)) this.dirty.add(runId)
  }

  /** Nothing for a child that does not exist yet, or that a fork's copied events name. */
  private page(runId: string, after: number, upTo: number, parent: string | null) {
    const read = readPage(this.env.store, runId, { after, upTo }).pipe(
      Effect.map((page) => (parent === null || page.header.parent === streamIdOf(parent) ? page : undefined)),
      Effect.catchTag("RunNotFound", (error) => (parent === null ? Effect.fail(error) : Effect.succeed(undefined)))
    )
    return this.follow ? outlastOutage(this.env, read) : retryBlip(read)
  }

  private give(runId: string, event: RunEvent): Effect.Effect<unknown> {
    const [, parent = null, depth = 0] = this.placeOf(runId) ?? []
    let cursor = HashMap.set(this.cursor, runId, [event.position, parent, depth])
    if (event._tag === "ChildStarted") {
      cursor = HashMap.set(cursor, event.childRunId, [event.after, runId, depth + 1])
      this.dirty.add(event.childRunId)
    } else if (event._tag === "ChildEnded") cursor = HashMap.remove(cursor, event.childRunId)
    else if (event._tag === "RunForked") cursor = HashMap.filter(cursor, (place) => place[1] !== runId)
    if (this.follow && (event._tag === "ChildStarted" || event._tag === "ChildEnded")) this.moved.add(event.childRunId)
    this.cursor = cursor
    return this.emit({
      runId,
      event,
      get cursor() {
        return token.encode(cursor)
      }
    })
  }

  /** A parent records that it resumes a child before the child reopens, so the parent is read once more first. */
  private mustDefer(runId: string, event: RunEvent): boolean {
    if (this.deferred.get(runId) === event.position) return !this.deferred.delete(runId)
    this.deferred.set(runId, event.position)
    this.markAll()
    return true
  }

  private pump(runId: string, upTo: number): Effect.Effect<void, LogError> {
    return Effect.gen(this, function* () {
      for (let place = this.placeOf(runId); place && place[0] < upTo; place = this.placeOf(runId)) {
        const [after, parent] = place
        const page = yield* this.page(runId, after, upTo, parent)
        for (const { event } of page?.entries ?? []) {
          if (event._tag === "RunReopened" && parent !== null && upTo === Infinity && this.mustDefer(runId, event))
            return
          if (event._tag === "ChildEnded") yield* this.drain(event.childRunId, event.childPosition)
          yield* this.give(runId, event)
        }
        if (!page || page.entries.length === 0 || after + page.entries.length >= page.header.version) return
      }
    })
  }

  /** A terminated child never records its own children's ends, and those too belong before its end in the parent. */
  private drain(runId: string, upTo: number): Effect.Effect<void, LogError> {
    return Effect.gen(this, function* () {
      const before = HashMap.size(this.cursor)
      yield* this.pump(runId, upTo)
      if (HashMap.size(this.cursor) <= before) return
      for (const [childRunId, [, parent]] of this.cursor) if (parent === runId) yield* this.drain(childRunId, Infinity)
    })
  }

  private readonly catchUp = Effect.gen(this, function* () {
    while (this.dirty.size > 0) {
      const depthOf = (runId: string) => this.placeOf(runId)?.[2] ?? 0
      for (const runId of [...this.dirty].sort((a, b) => depthOf(a) - depthOf(b))) {
        this.dirty.delete(runId)
        yield* this.pump(runId, Infinity)
      }
    }
  })

  private updateWatches(scope: Scope.Scope) {
    return Effect.gen(this, function* () {
      for (const runId of this.moved) {
        this.moved.delete(runId)
        const [current, isWanted] = [this.watches.get(runId), HashMap.has(this.cursor, runId)]
        if (current && !isWanted && this.watches.delete(runId)) yield* Scope.close(current, Exit.void)
        if (current || !isWanted) continue
        const watch = yield* Scope.fork(scope, { _tag: "Sequential" })
        this.watches.set(runId, watch)
        const onChange = () => {
          this.dirty.add(runId)
          this.changed.unsafeOpen()
        }
        yield* Scope.extend(this.env.store.watch(streamIdOf(runId), onChange), watch)
        onChange()
      }
    })
  }

  readonly run: Effect.Effect<void, LogError> = Effect.scopedWith((scope) =>
    Effect.gen(this, function* () {
      this.markAll()
      for (yield* this.catchUp; this.follow; yield* this.catchUp) {
        yield* this.updateWatches(scope)
        yield* this.changed.whenOpen(this.changed.close)
      }
    })
  )
}

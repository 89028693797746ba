/**
 * Reads the events of a run and its descendants. There is no global sequence, so a cursor holds a position for each run
 * that was open at that point, and a late commit is never skipped.
 */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import type { Env } from "../../Env.ts"
import type { RunEvent } from "../../kernel/log/Event.ts"
import { hasEnded, streamIdOf } from "../../kernel/log/Index.ts"
import { outlastOutage, retryBlip } from "../../store/Retries.ts"
import { type LogError, readPage } from "../../store/RunLog.ts"
import type { TreeEvent } from "../ports/Results.ts"
import { FollowedRun } from "./FollowedRun.ts"
import { type ReadPage, reconnect } from "./Reconnect.ts"
import { type Cursor, encodeCursor, type Progress } from "./TreeCursor.ts"

export { startOf } from "./TreeCursor.ts"

export class TreeWalk {
  private readonly top: FollowedRun
  private readonly dirty = new Set<FollowedRun>()
  /** The runs that may have begun or ceased to be followed since the watches were updated. */
  private readonly moved = new Set<FollowedRun>()
  private readonly watches = new Map<FollowedRun, Scope.CloseableScope>()
  /** Reopenings that have been held back for a round. */
  private readonly deferred = new WeakMap<FollowedRun, number>()
  private readonly changed = Effect.unsafeMakeLatch()

  constructor(
    private readonly env: Env,
    private readonly start: Cursor,
    private readonly follow: boolean,
    private readonly emit: (event: TreeEvent) => Effect.Effect<unknown>
  ) {
    this.top = new FollowedRun(start.runId)
  }

  private mark(run: FollowedRun): void {
    if (run.isFollowed) this.dirty.add(run)
    if (this.follow && (run.isFollowed || this.watches.has(run))) this.moved.add(run)
    else this.moved.delete(run)
  }

  private markTree(run: FollowedRun): void {
    this.mark(run)
    for (const child of run.children.values()) this.markTree(child)
  }

  /** Nothing for a child that does not exist yet, or that a fork's copied events name. */
  private readonly page: ReadPage = (run, after, upTo) => {
    const { parent, runId } = run
    const read = readPage(this.env.store, runId, { after, upTo }).pipe(
      Effect.map((page) => (!parent || page.header.parent === streamIdOf(parent.runId) ? page : undefined)),
      Effect.catchTag("RunNotFound", (error) => (run === this.top ? Effect.fail(error) : Effect.succeed(undefined)))
    )
    return this.follow ? outlastOutage(this.env, read) : retryBlip(read)
  }

  /** The run will not record the ends of the children that it has now, so each is followed to its own end. */
  private leaveChildren(run: FollowedRun): void {
    const { leftBefore } = run
    run.leftBefore = run.position + 1
    for (const child of run.children.values()) if (child.key >= leftBefore) this.mark(child)
  }

  private give(run: FollowedRun, event: RunEvent): Effect.Effect<unknown> {
    run.position = event.position
    if (event._tag === "ChildStarted") {
      const child = run.start(event.childRunId, event.position)
      child.position = event.after
      child.changed()
      this.mark(child)
    } else if (event._tag === "ChildEnded") {
      const child = run.children.get(event.childRunId)
      // One that has failed may be resumed, and then goes on with its children.
      if (child && event.status !== "failed") this.leaveChildren(child)
      child?.close()
      if (child) this.mark(child)
    } else if (event._tag === "RunContinued") this.leaveChildren(run)
    else if (event._tag === "RunForked") for (const dropped of run.dropChildren()) this.mark(dropped)
    run.changed()
    const { runId, progress } = this.top
    return this.emit({
      runId: run.runId,
      event,
      get cursor() {
        return encodeCursor(runId, progress as Progress)
      }
    })
  }

  /** A parent records that it resumes a child before the child reopens, so the ancestors are read once more first. */
  private mustDefer(run: FollowedRun, event: RunEvent): boolean {
    if (this.deferred.get(run) === event.position) return !this.deferred.delete(run)
    this.deferred.set(run, event.position)
    for (let above: FollowedRun | undefined = run; above; above = above.parent) this.mark(above)
    return true
  }

  /** A run that was left and has ended is followed no more, once none of its own children is. */
  private letGo(run: FollowedRun): void {
    this.leaveChildren(run)
    if (run.children.size > 0) return run.changed()
    run.retire()
    this.mark(run)
    for (let above = run.parent; above; above = above.parent) if (above.isLeft) this.mark(above)
  }

  /** Before the first event. Otherwise a subscriber whose last event is always an ancestor's would keep such runs for ever. */
  private letGoOfEnded(run: FollowedRun): Effect.Effect<void, LogError> {
    return Effect.gen(this, function* () {
      const header = run.isLeft && run.isFollowed ? (yield* this.page(run, 0, 0))?.header : undefined
      const isOver = header !== undefined && hasEnded(header) && header.version <= run.position
      if (isOver) this.leaveChildren(run)
      for (const child of run.children.values()) yield* this.letGoOfEnded(child)
      if (isOver) this.letGo(run)
    })
  }

  private pump(run: FollowedRun, upTo: number): Effect.Effect<void, LogError> {
    return Effect.gen(this, function* () {
      while (run.isFollowed && run.position < upTo) {
        const page = yield* this.page(run, run.position, upTo)
        if (page === undefined) return
        for (const { event } of page.entries) {
          if (event._tag === "RunReopened" && run.parent && upTo === Infinity && this.mustDefer(run, event)) return
          if (event._tag === "ChildEnded") yield* this.drain(run.children.get(event.childRunId), event.childPosition)
          yield* this.give(run, event)
        }
        if (page.entries.length > 0 && run.position < page.header.version) continue
        return run.isLeft && hasEnded(page.header) ? this.letGo(run) : undefined
      }
    })
  }

  /** A terminated child never records its own children's ends, and those too belong before its end in the parent. */
  private drain(run: FollowedRun | undefined, upTo: number): Effect.Effect<void, LogError> {
    return Effect.gen(this, function* () {
      if (run === undefined) return
      yield* this.pump(run, upTo)
      for (const child of run.children.values()) yield* this.drain(child, Infinity)
    })
  }

  private readonly catchUp = Effect.gen(this, function* () {
    while (this.dirty.size > 0) {
      for (const run of [...this.dirty].sort(FollowedRun.order)) {
        this.dirty.delete(run)
        yield* this.pump(run, Infinity)
      }
    }
  })

  private updateWatches(scope: Scope.Scope) {
    return Effect.gen(this, function* () {
      for (const run of this.moved) {
        this.moved.delete(run)
        const current = this.watches.get(run)
        if (current && !run.isFollowed && this.watches.delete(run)) yield* Scope.close(current, Exit.void)
        if (current || !run.isFollowed) continue
        const watch = yield* Scope.fork(scope, { _tag: "Sequential" })
        this.watches.set(run, watch)
        const onChange = () => {
          this.dirty.add(run)
          this.changed.unsafeOpen()
        }
        yield* Scope.extend(this.env.store.watch(streamIdOf(run.runId), onChange), watch)
        onChange()
      }
    })
  }

  readonly run: Effect.Effect<void, LogError> = Effect.scopedWith((scope) =>
    Effect.gen(this, function* () {
      yield* reconnect(this.page, this.top, this.start)
      yield* this.letGoOfEnded(this.top)
      this.markTree(this.top)
      for (yield* this.catchUp; this.follow; yield* this.catchUp) {
        yield* this.updateWatches(scope)
        yield* this.changed.whenOpen(this.changed.close)
      }
    })
  )
}

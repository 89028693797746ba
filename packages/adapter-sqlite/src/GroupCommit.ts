/**
 * Writes that arrive in one round of the event loop share a transaction, and so one fsync. Each commit starts from
 * `setImmediate`, so timers and I/O get their turn between commits however fast the writers are.
 */
import { AppendConflict, type AppendRequest, type StoreError } from "@runfold/core"
import { type AppendDone, asEffect, type Done, interrupted, type Stop } from "@runfold/core/internal"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { type Database, isLockedOut, unavailable, type Work } from "./Database.ts"
import { appendAlone, versionAfter } from "./PlainAppend.ts"
import { appendAll } from "./Streams.ts"

interface Write {
  /** The appends of a group go through one set of statements. Anything else brings its own. */
  readonly task: AppendRequest | Work<unknown>
  readonly bytes: number
  /** Dropped once called, so that a write that awaits collection keeps nothing of its caller. */
  answer: Done<unknown, StoreError> | undefined
  lockedOutSince: number | undefined
  /** It was in a transaction that failed, and may be the reason. */
  suspect: boolean
}

/** Together these keep a commit to tens of milliseconds, beyond which sharing an fsync gains nothing. */
const MAX_WRITES = 500
const MAX_BYTES = 4 * 1024 * 1024

/** A row takes about as long to change as this much text takes to write. */
const ROW_BYTES = 500

/** Yields an answer for each write. No write of a group was answered when another was asked for, so any order is right. */
const perform = (db: Database, group: ReadonlyArray<Write>): Work<ReadonlyArray<unknown>> => {
  const appends = group.map(({ task }) => task).filter((task) => "expect" in task)
  return Effect.flatMap(appendAll(db, appends), (versions): Work<ReadonlyArray<unknown>> => {
    if (appends.length === group.length) return Effect.succeed(versions)
    const next = versions.values()
    return Effect.forEach(group, ({ task }) => ("expect" in task ? Effect.succeed(next.next().value) : task))
  })
}

export class GroupCommit {
  /** Not a `Set`, whose outgrown tables would keep every write, and all that waits on it, until a full collection. */
  private waiting: Array<Write> = []
  private scheduled = false
  private closed = false

  constructor(private readonly db: Database) {}

  append(request: AppendRequest, done: AppendDone): Stop {
    const bytes = request.records.reduce((sum, record) => sum + record.length, 0)
    return this.enqueue<number | undefined>(request, bytes, (exit) =>
      exit._tag === "Success" && exit.value === undefined
        ? done(Exit.fail(new AppendConflict({ streamId: request.streamId })))
        : done(exit as Exit.Exit<number, StoreError>)
    )
  }

  /** `rows` is the most that the work changes. */
  write<A>(work: Work<A>, rows: number): Effect.Effect<A, StoreError> {
    return asEffect((done) => this.enqueue(work, rows * ROW_BYTES, done))
  }

  /** Answers once the write is durable. One that is stopped before its commit is dropped. */
  private enqueue<A>(task: Write["task"], bytes: number, done: Done<A, StoreError>): Stop {
    const answer = done as Write["answer"]
    const write: Write = { task, bytes, answer, lockedOutSince: undefined, suspect: false }
    if (this.closed) this.settle(write, this.closedError())
    else {
      this.waiting.push(write)
      this.schedule(0)
    }
    return () => this.settle(write, interrupted)
  }

  /** Commits what is waiting, unless another process holds the lock. */
  close(): void {
    this.closed = true
    while (this.hasWaiting() && this.commit(this.nextGroup()));
    for (const write of this.waiting) this.settle(write, this.closedError())
  }

  private hasWaiting(): boolean {
    this.waiting = this.waiting.filter(({ answer }) => answer)
    return this.waiting.length > 0
  }

  private closedError(): Exit.Exit<never, StoreError> {
    return Exit.fail(unavailable(this.db.subject, new Error("it is closed")))
  }

  private settle(write: Write, exit: Exit.Exit<unknown, StoreError>): void {
    const { answer } = write
    write.answer = undefined
    answer?.(exit)
  }

  private schedule(delayMs: number): void {
    if (this.scheduled) return
    this.scheduled = true
    if (delayMs === 0) setImmediate(this.flush)
    else setTimeout(this.flush, delayMs)
  }

  private readonly flush = (): void => {
    const delayMs = !this.hasWaiting() || this.commit(this.nextGroup()) ? 0 : this.backOff()
    this.scheduled = false
    if (this.hasWaiting()) this.schedule(delayMs)
  }

  private nextGroup(): ReadonlyArray<Write> {
    const group: Array<Write> = []
    let bytes = 0
    for (const write of this.waiting) {
      group.push(write)
      bytes += write.bytes
      if (write.suspect || group.length === MAX_WRITES || bytes >= MAX_BYTES) break
    }
    return group
  }

  /** `false` leaves it to the general way, which also finds out why. */
  private commitAlone(write: Write | undefined): boolean {
    if (write === undefined || !("expect" in write.task)) return false
    const work = appendAlone(this.db, write.task)
    if (work === undefined || this.db.now(work)._tag === "Failure") return false
    this.settle(write, Exit.succeed(versionAfter(write.task)))
    return true
  }

  /** `false` if another process holds the lock. */
  private commit(group: ReadonlyArray<Write>): boolean {
    if (group.length === 1 && this.commitAlone(group[0])) return true
    const exit = this.db.now(this.db.transaction("IMMEDIATE", perform(this.db, group)))
    if (isLockedOut(exit)) return false
    group.forEach((write, index) => {
      if (Exit.isSuccess(exit)) this.settle(write, Exit.succeed(exit.value[index]))
      else if (group.length === 1) this.settle(write, exit as Exit.Exit<never, StoreError>)
      // One write that meets a damaged page, or does not fit on the disk, must not fail its neighbours.
      else write.suspect = true
    })
    return true
  }

  /** Fails the writes that have waited too long, and gives the time until the others try again. */
  private backOff(): number {
    let delayMs = 1
    for (const write of this.waiting) {
      const next = this.db.backOff((write.lockedOutSince ??= performance.now()))
      if (typeof next === "number") delayMs = next
      else this.settle(write, Exit.fail(next))
    }
    return delayMs
  }
}

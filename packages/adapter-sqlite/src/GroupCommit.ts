/**
 * Writes that arrive in one round of the event loop share a transaction, and so one fsync. Each commit starts from
 * `setImmediate`, so timers and I/O get their turn between commits however fast the writers are.
 */
import type { StoreError } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { type Database, isLockedOut, unavailable, type Work } from "./Database.ts"

interface Write {
  readonly work: Work<unknown>
  readonly bytes: number
  readonly answer: (exit: Exit.Exit<unknown, StoreError>) => void
  lockedOutSince?: number
  /** It was in a transaction that failed, and may be the reason. */
  suspect?: boolean
}

/** Together these keep a commit to tens of milliseconds, beyond which sharing an fsync gains nothing. */
const MAX_WRITES = 500
const MAX_BYTES = 4 * 1024 * 1024

export class GroupCommit {
  private readonly waiting = new Set<Write>()
  private scheduled = false
  private closed = false

  constructor(private readonly db: Database) {}

  /** Answers once the work is durable. Work that is interrupted before its commit is dropped. */
  write<A>(work: Work<A>, bytes = 0): Effect.Effect<A, StoreError> {
    return Effect.async((resume) => {
      if (this.closed) return resume(this.closedError())
      const write: Write = { work, bytes, answer: (exit) => resume(exit as Exit.Exit<A, StoreError>) }
      this.waiting.add(write)
      this.schedule(0)
      return Effect.sync(() => this.waiting.delete(write))
    })
  }

  /** Commits what is waiting, unless another process holds the lock. */
  close(): void {
    this.closed = true
    while (this.waiting.size > 0 && this.commit(this.nextGroup()));
    for (const write of this.waiting) this.settle(write, this.closedError())
  }

  private closedError(): Exit.Exit<never, StoreError> {
    return Exit.fail(unavailable(this.db.subject, new Error("it is closed")))
  }

  private settle(write: Write, exit: Exit.Exit<unknown, StoreError>): void {
    this.waiting.delete(write)
    write.answer(exit)
  }

  private schedule(delayMs: number): void {
    if (this.scheduled) return
    this.scheduled = true
    if (delayMs === 0) setImmediate(this.flush)
    else setTimeout(this.flush, delayMs)
  }

  private readonly flush = (): void => {
    const delayMs = this.waiting.size === 0 || this.commit(this.nextGroup()) ? 0 : this.backOff()
    this.scheduled = false
    if (this.waiting.size > 0) this.schedule(delayMs)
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

  /** `false` if another process holds the lock. */
  private commit(group: ReadonlyArray<Write>): boolean {
    const all = Effect.forEach(group, (write) => write.work)
    const exit = this.db.now(this.db.transaction("IMMEDIATE", all))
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

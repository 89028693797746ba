/** The store's queue of writes. Those that arrive in one round of the event loop share a transaction. */
import { AppendConflict, type AppendRequest, GroupCommit, type StoreError } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Scope from "effect/Scope"
import { unavailable, type Statements } from "./Connection.ts"
import type { Database } from "./Database.ts"
import { isLockedOut } from "./LockWait.ts"
import { appendAlone } from "./LoneAppend.ts"
import { findStream } from "./Rows.ts"
import { appendAll } from "./Streams.ts"

export interface Change<A> {
  readonly work: Statements<A>
  /** The most rows that it changes. */
  readonly rows: number
  readonly freesSpace: boolean
}

export interface Writes {
  readonly append: (request: AppendRequest) => Effect.Effect<number, AppendConflict | StoreError>
  readonly change: <A>(change: Change<A>) => Effect.Effect<A, StoreError>
}

/** The appends of a group go through one set of statements. Anything else brings its own. */
type Write = AppendRequest | Change<unknown>

type Outcome = GroupCommit.Outcome<unknown, AppendConflict | StoreError>

/** A row takes about as long to change as this much text takes to write. */
const ROW_BYTES = 500

const SMALL_APPEND_BYTES = 4096

const isAppend = (write: Write): write is AppendRequest => "expect" in write

const sizeOf = (write: Write): number =>
  isAppend(write) ? write.records.reduce((sum, record) => sum + Buffer.byteLength(record), 0) : write.rows * ROW_BYTES

/** A purge marks a closed stream with a small record before it removes anything, so such an append counts too. */
const freesSpace = (db: Database, write: Write): Statements<boolean> => {
  if (!isAppend(write)) return Effect.succeed(write.freesSpace)
  if (write.patch?.open === true || sizeOf(write) > SMALL_APPEND_BYTES) return Effect.succeed(false)
  return Effect.map(findStream(db, write.streamId), (stream) => stream?.header.open === false)
}

const appendOutcome = ({ streamId }: AppendRequest, version: number | undefined): Outcome =>
  version === undefined ? Exit.fail(new AppendConflict({ streamId })) : Exit.succeed(version)

/** No write of a group was answered when another was submitted, so any order is right. */
const perform = (db: Database, group: ReadonlyArray<Write>): Statements<ReadonlyArray<Outcome>> => {
  const appends = group.filter(isAppend)
  return Effect.flatMap(appendAll(db, appends), (versions) => {
    if (appends.length === group.length) {
      return Effect.succeed(appends.map((request, index) => appendOutcome(request, versions[index])))
    }
    const next = versions.values()
    return Effect.forEach(group, (write): Statements<Outcome> =>
      isAppend(write) ? Effect.succeed(appendOutcome(write, next.next().value)) : Effect.map(write.work, Exit.succeed)
    )
  })
}

const transactionFor = (db: Database, group: ReadonlyArray<Write>): Statements<ReadonlyArray<Outcome>> => {
  const general = () => db.transaction("IMMEDIATE", perform(db, group))
  const [first] = group
  const lone = group.length === 1 && first && isAppend(first) ? appendAlone(db, first) : undefined
  if (lone === undefined) return general()
  // The general way finds out why the quick one failed.
  return Effect.matchEffect(lone, {
    onSuccess: (version) => Effect.succeed([Exit.succeed(version)]),
    onFailure: general
  })
}

const commit = (db: Database, group: ReadonlyArray<Write>): ReadonlyArray<Outcome> => {
  const only = group.length === 1 ? group[0] : undefined
  const result = db.write(transactionFor(db, group), {
    bytes: group.reduce((sum, write) => sum + sizeOf(write), 0),
    freesSpace: Effect.suspend(() => (only ? freesSpace(db, only) : Effect.succeed(false)))
  })
  if (Exit.isSuccess(result)) return result.value
  // One write that meets a damaged page, or does not fit on the disk, must not fail its neighbours.
  const outcome = isLockedOut(result) ? "locked" : only ? (result as Exit.Exit<never, StoreError>) : "alone"
  return group.map(() => outcome)
}

/** Closing the scope commits what is waiting, unless another process holds the lock. */
export const makeWrites = (db: Database): Effect.Effect<Writes, never, Scope.Scope> =>
  Effect.map(
    GroupCommit.make({
      commit: (group: ReadonlyArray<Write>) => Effect.succeed(commit(db, group)),
      sizeOf,
      concurrency: 1,
      retryDelay: db.retryDelay,
      closedError: () => unavailable(db.subject, new Error("it is closed"))
    }),
    (submit) => ({ append: submit, change: submit }) as Writes
  )

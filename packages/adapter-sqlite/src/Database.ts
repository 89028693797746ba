/** Opens a store's database, in memory or on disk. Opening is safe to repeat, and to do in many processes at once. */
import { StoreCorrupt, type StoreError } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as ExecutionStrategy from "effect/ExecutionStrategy"
import * as Scope from "effect/Scope"
import { statSync } from "node:fs"
import { connect, type Connection, isOutOfSpace, locked, unavailable, type Statements } from "./Connection.ts"
import { type Access, FileAccess } from "./files/FileAccess.ts"
import { locate } from "./files/Location.ts"
import * as Locks from "./files/Locks.ts"
import { Reserve } from "./files/Reserve.ts"
import { isDatabaseWithoutWal, OpenFile, StoreFiles } from "./files/StoreFiles.ts"
import * as Format from "./Format.ts"
import { type LockWait, lockWait } from "./LockWait.ts"
import { checkSqliteVersion, configure } from "./Settings.ts"

export interface Database extends Connection, Access, LockWait {
  /** Absent for a store in memory. */
  readonly walPath: string | undefined
}

export interface Options {
  readonly filename: string
  readonly create: boolean
  readonly fsync: boolean
  readonly lockTimeoutMs: number
}

type Opening<A> = Effect.Effect<A, StoreError, Scope.Scope>

const openConnection = (path: string, subject: string, wait: LockWait): Opening<Connection> =>
  Effect.tap(connect(path, subject), (connection) =>
    wait.whenUnlocked(() => Effect.runSyncExit(connection.run("PRAGMA busy_timeout = 0")))
  )

const openInMemory = (subject: string, wait: LockWait): Opening<Database> =>
  Effect.map(openConnection(":memory:", subject, wait), (connection) => ({
    ...connection,
    ...wait,
    read: Effect.runSyncExit,
    write: (work) => Effect.runSyncExit(work),
    walPath: undefined
  }))

const openOnDisk = (subject: string, wait: LockWait, { filename, create, fsync }: Options): Opening<Database> =>
  Effect.gen(function* () {
    const io = <A>(call: () => A) => Effect.try({ try: call, catch: (cause) => unavailable(subject, cause) })
    const whenUnlocked = <A>(work: Statements<A>) => wait.whenUnlocked(() => Effect.runSyncExit(work))

    const path = yield* io(() => locate(filename, create))
    if (path === undefined) return yield* Format.noStore(subject)
    const walPath = `${path}-wal`
    // Closing any of these descriptors drops SQLite's locks, so they are closed after its connection.
    const descriptors = yield* Effect.flatMap(Effect.scope, (scope) => Scope.fork(scope, ExecutionStrategy.sequential))
    const keepOpen = <A extends { close(): void }>(open: () => A) =>
      Scope.extend(
        Effect.acquireRelease(io(open), (opened) => Effect.sync(() => opened.close())),
        descriptors
      )
    const database = yield* keepOpen(() => new OpenFile(path))
    // In this order, since another process may be giving the file its first WAL.
    if (yield* io(() => statSync(walPath, { throwIfNoEntry: false })?.size && isDatabaseWithoutWal(database))) {
      const message = `${subject} lies beside the WAL of a database that it replaced, which would damage it. Stop every process that uses the store, and move ${walPath} and ${path}-shm away`
      return yield* new StoreCorrupt({ message })
    }

    const locks = yield* Locks.load(database.fd, subject)
    const connection = yield* openConnection(path, subject, wait)
    const reserve = new Reserve(path)
    const share = (file: OpenFile, name: Locks.LockName): Statements<void> =>
      Effect.flatMap(
        io(() => locks.tryLock(file.fd, name, "shared")),
        (granted) => (granted ? Effect.void : Effect.fail(locked))
      )
    const unlockDatabase = Effect.ignore(io(() => locks.unlock(database.fd, "database")))

    // Under the lock from its first read, so that the WAL which SQLite opens cannot be deleted.
    const enterWal = Effect.gen(function* () {
      yield* share(database, "database")
      const empty = yield* Format.isEmpty(connection)
      if (empty && !create) return yield* Format.noStore(subject)
      if ((yield* connection.rows<[string]>("PRAGMA journal_mode"))[0]?.[0] === "wal") return undefined
      // The switch needs the file to itself.
      yield* unlockDatabase
      yield* Format.switchToWal(connection, empty)
      yield* share(database, "database")
      yield* Format.isEmpty(connection)
      return undefined
    }).pipe(Effect.tapError(() => unlockDatabase))
    // Even a reader needs space for the WAL's index, and a purge must be able to open the store.
    const spendReserve = io(() => reserve.spend())
    yield* whenUnlocked(Effect.catchIf(enterWal, isOutOfSpace, () => Effect.zipRight(spendReserve, enterWal)))

    const files = yield* keepOpen(() => new StoreFiles(database))
    const access = new FileAccess(connection, files, locks, reserve)
    yield* Effect.addFinalizer(() => Effect.sync(() => access.prepareToClose()))
    yield* whenUnlocked(Effect.zipRight(share(files.index, "index"), configure(connection, fsync)))
    return { ...connection, ...wait, read: access.read, write: access.write, walPath }
  })

export const open = (options: Options): Opening<Database> =>
  Effect.gen(function* () {
    const subject = `SQLite store ${options.filename}`
    const wait = lockWait(subject, options.lockTimeoutMs)
    const db = yield* options.filename === ":memory:" ? openInMemory(subject, wait) : openOnDisk(subject, wait, options)
    if (db.walPath !== undefined) yield* db.whenUnlocked(() => db.read(checkSqliteVersion(db)))
    if (yield* db.whenUnlocked(() => db.read(Format.isEmpty(db)))) {
      if (!options.create) return yield* Format.noStore(subject)
      yield* db.whenUnlocked(() => db.write(Format.create(db), { bytes: 0, freesSpace: Effect.succeed(false) }))
    }
    return db
  })

/** Which of a database's errors pass by themselves, so that the same work is worth trying again. */
import type { SqlError } from "@effect/sql/SqlError"
import * as Predicate from "effect/Predicate"

/** By its tag, since the application's copy of `@effect/sql` need not be this package's. */
export const isSqlError = (error: unknown): error is SqlError => Predicate.isTagged(error, "SqlError")

export const codeOf = ({ cause }: SqlError): string => (Predicate.hasProperty(cause, "code") ? String(cause.code) : "")

/** The client's own message is the same for every statement. */
export const reasonOf = ({ cause, message }: SqlError): string =>
  cause instanceof Error && cause.message ? cause.message : message

/** Another connection holds SQLite's write lock. */
export const isLockedOut = (error: SqlError): boolean => /^SQLITE_(BUSY|PROTOCOL)/.test(codeOf(error))

/**
 * PostgreSQL's codes for a lost connection, a serialization failure, a deadlock, too many connections, a lock timeout, a
 * server that stops or starts, and a session that it ended; then those of a socket.
 */
const PASSING_CODE =
  /^(08(?!P01)...|40001|40P01|53300|55P03|57P0[1235]|25P03|E(CONN|HOST|NET)\w+|EPIPE|ETIMEDOUT|EAI_AGAIN|ENOTFOUND)$/

/** `pg` gives these no code. */
const PASSING_MESSAGE =
  /^Connection terminated|connection error and is not queryable|^timeout exceeded when trying to connect/

export const isTransient = (error: unknown): error is SqlError =>
  isSqlError(error) && (isLockedOut(error) || PASSING_CODE.test(codeOf(error)) || PASSING_MESSAGE.test(reasonOf(error)))

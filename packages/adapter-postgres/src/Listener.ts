/**
 * Keeps one connection listening. It uses the driver itself, because `PgClient.listen` tells neither when it has begun
 * nor when its connection is lost.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import pg from "pg"
import { type Database, unavailable } from "./Database.ts"

/** A connection that only listens would never learn that the network has dropped it. */
const PROBE_MS = 5000
const FIRST_RETRY_MS = 50
const LAST_RETRY_MS = 2000

const realClock = Clock.make()

/** The network keeps real time, also under a test's clock. */
export const realSleep = (ms: number): Effect.Effect<void> => Effect.withClock(Effect.sleep(ms), realClock)

export const listen = (
  database: Database,
  channel: string,
  onListening: () => void,
  onPayload: (payload: string) => void
): Effect.Effect<never> => {
  const failure = (error: unknown) => unavailable(database.subject, error as Error)
  const attempt = <A>(call: () => Promise<A>) => Effect.tryPromise({ try: call, catch: failure })
  let failures = 0

  const session = (client: pg.Client) => {
    const lost = new Promise<Error>((resolve) => client.on("error", resolve))
    client.on("notification", ({ payload }) => onPayload(payload ?? ""))
    const subscribe = attempt(() => client.query(`LISTEN ${pg.escapeIdentifier(channel)}`))
    const work = Effect.gen(function* () {
      yield* attempt(() => client.connect())
      yield* subscribe
      failures = 0
      onListening()
      return yield* Effect.forever(Effect.zipRight(realSleep(PROBE_MS), subscribe))
    })
    return Effect.raceFirst(work, Effect.flip(Effect.promise(() => lost.then(failure))))
  }

  // `end` alone waits for an answer, which a dead network never gives.
  const hangUp = (client: pg.Client) =>
    Effect.sync(() => {
      void client.end()
      client.connection.stream.destroy()
    })

  const connection = Effect.try({ try: database.newConnection, catch: failure })
  return Effect.acquireUseRelease(connection, session, hangUp).pipe(
    Effect.catchAll((error) =>
      Effect.zipRight(
        failures === 0 ? Effect.logWarning(`Polling until change hints are back. ${error.message}`) : Effect.void,
        realSleep(Math.min(FIRST_RETRY_MS * 2 ** failures++, LAST_RETRY_MS))
      )
    ),
    Effect.forever
  )
}

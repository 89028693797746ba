/** Feeds beside DBOS's streams: how many chunks are stored in a second, and how soon another process has one. */
import type { Kind, Lab } from "./Lab.ts"

const MODULES = { Runfold: "./subjects/runfold-feeds.js", DBOS: "./peers/dbos-streams.js" }

type Entrant = readonly [subject: keyof typeof MODULES, kind: Kind, name: string]

const ENTRANTS: ReadonlyArray<Entrant> = [
  ["Runfold", "sqlite", "Runfold, SQLite"],
  ["Runfold", "postgres", "Runfold, PostgreSQL"],
  ["DBOS", "postgres", "DBOS, PostgreSQL"]
]

export const feedGroups = (
  lab: Lab,
  canRun: (entrant: readonly [Entrant[0], Kind]) => boolean,
  { flood = { runs: 100, chunks: 500 }, steady = { runs: 10, chunks: 400, gapMs: 20 } } = {}
) => {
  const entrants = ENTRANTS.filter(([subject, kind]) => canRun([subject, kind]))

  const rate =
    ([subject, kind, name]: Entrant) =>
    async () => {
      const found = await lab.measure(subject, await lab.store(kind), "emitRate", {
        ...flood,
        subject: MODULES[subject]
      })
      return [{ name, unit: "chunks/s", value: found["rate"] ?? NaN }]
    }

  const delay =
    ([subject, kind, name]: Entrant) =>
    async () => {
      const [store, size] = [await lab.store(kind), { ...steady, subject: MODULES[subject] }]
      const reader = lab.start(subject, store, "readDelay", size)
      await reader.hear("ready")
      const [found] = await Promise.all([
        reader.hear("result"),
        lab.measure(subject, store, "emitSteadily", size),
        reader.closed
      ])
      return [
        { name, unit: "ms, median", value: found["median"] ?? NaN },
        { name, unit: "ms, p99", value: found["p99"] ?? NaN }
      ]
    }

  return [
    { id: "feeds", title: "100 runs that each emit 500 chunks, at once", trials: entrants.map(rate) },
    {
      id: "feed-delay",
      title: "From a chunk to its reader in another process, with 10 runs at 50 chunks a second",
      trials: entrants.map(delay)
    }
  ]
}

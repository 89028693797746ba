/** Fresh stores, and jobs in fresh processes. */
import { fork } from "node:child_process"
import { once } from "node:events"
import { mkdirSync, mkdtempSync, rmSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import type { TestPostgres } from "../tests/support/postgres.ts"

export type Kind = "memory" | "sqlite" | "fs" | "postgres"
export interface Store {
  readonly kind: Kind
  readonly path: string
  readonly url: string | undefined
}

const SUBJECTS = {
  Runfold: "./subjects/runfold.js",
  "Runfold async": "./subjects/runfold-async.js",
  floor: "./subjects/floor.js",
  openworkflow: "./peers/openworkflow.js",
  DBOS: "./peers/dbos.js",
  "@effect/workflow": "./peers/effect-workflow.js"
}
export type Subject = keyof typeof SUBJECTS

/** For openworkflow's SQLite store. */
export const node22 =
  Number.parseInt(process.versions.node) >= 22 ? process.execPath : process.env["RUNFOLD_BENCH_NODE22"]

export const makeLab = (postgres: TestPostgres | undefined) => {
  // Beside the checkout, since a temporary folder may be in memory, where fsync is free.
  const parent = fileURLToPath(new URL("../.runfold", import.meta.url))
  mkdirSync(parent, { recursive: true })
  const folder = mkdtempSync(join(parent, "bench-"))
  let stores = 0

  const start = (subject: Subject, store: Store, job: string, size: object = {}) => {
    const execPath = subject === "openworkflow" && store.kind === "sqlite" ? node22 : undefined
    const argument = JSON.stringify({ subject: SUBJECTS[subject], store, job, ...size })
    const child = fork(new URL("job.js", import.meta.url), [argument], {
      execArgv: ["--no-warnings"],
      stdio: ["ignore", "ignore", "inherit", "ipc"],
      ...(execPath && { execPath })
    })
    const closed = once(child, "close")
    const hear = (field: string) =>
      new Promise<Record<string, number>>((resolve, reject) => {
        child.on(
          "message",
          (message: Record<string, Record<string, number>>) => message[field] && resolve(message[field])
        )
        void closed.then(() => reject(new Error(`${subject} stopped during ${job} on ${store.kind}`)))
      })
    return { hear, closed, kill: () => child.kill("SIGKILL") }
  }

  return {
    start,
    store: async (kind: Kind): Promise<Store> => ({
      kind,
      path: join(folder, String(++stores)),
      url: kind === "postgres" ? await postgres?.createDatabase() : undefined
    }),
    measure: async (...job: Parameters<typeof start>) => {
      const { hear, closed } = start(...job)
      return (await Promise.all([hear("result"), closed]))[0]
    },
    close: () => rmSync(folder, { recursive: true })
  }
}

export type Lab = ReturnType<typeof makeLab>

/** Screens code on one thread that the process shares, so that it never waits for a VM. */
import * as Effect from "effect/Effect"
import type { Finding } from "../code/Screen.ts"
import { Pool } from "./Pool.ts"
import { threadCode } from "./Thread.ts"

/** Ordinary code of the largest size takes about a second. */
const TIMEOUT_MS = 30_000
/** A thread keeps its peak memory. */
const REUSABLE_LENGTH = 256 * 1024

let shared: Pool | undefined

export const screenInThread = (code: string): Effect.Effect<Finding | undefined> =>
  Effect.flatMap(threadCode, (main) =>
    Effect.promise(async (signal) => {
      const pool = (shared ??= new Pool(1, main))
      const thread = await pool.take({ depth: 0, returning: false, signal })
      const timer = setTimeout(() => void thread.kill(), TIMEOUT_MS)
      try {
        return await thread.ask("screen", code)
      } catch (error) {
        return {
          text: `The code cannot be parsed within ${TIMEOUT_MS / 1000} seconds: ${(error as Error).message}`,
          line: 1,
          column: 1
        }
      } finally {
        clearTimeout(timer)
        await pool.give(thread, code.length <= REUSABLE_LENGTH)
      }
    })
  )

/** Checks the syntax of code on one thread that the process shares, so that the check never waits for a VM. */
import { RunnerUnavailable } from "@runfold/core"
import * as Effect from "effect/Effect"
import type { SyntaxProblem } from "../code/SyntaxCheck.ts"
import { Pool } from "./Pool.ts"
import { isOutOfMemory } from "./Thread.ts"
import { threadCode } from "./ThreadCode.ts"

/** Ordinary code of the largest size takes about a second. */
const TIMEOUT_MS = 30_000
/** A thread keeps its peak memory, so one that has parsed more is replaced. */
const REUSABLE_LENGTH = 256 * 1024

let shared: Pool | undefined

const check = async (pool: Pool, code: string, signal: AbortSignal): Promise<SyntaxProblem | undefined> => {
  const thread = await pool.take({ tree: "", depth: 0, returning: false }, signal)
  let isOverdue = false
  const timer = setTimeout(() => {
    isOverdue = true
    void thread.kill()
  }, TIMEOUT_MS)
  try {
    return await thread.ask("checkSyntax", code)
  } catch (error) {
    if (!isOverdue && !isOutOfMemory(error)) throw error
    const limit = isOverdue ? `${TIMEOUT_MS / 1000} seconds` : "the memory of a thread"
    return { text: `The code cannot be parsed within ${limit}`, line: 1, column: 1 }
  } finally {
    clearTimeout(timer)
    await pool.give(thread, code.length <= REUSABLE_LENGTH)
  }
}

export const checkSyntaxInThread = (code: string): Effect.Effect<SyntaxProblem | undefined, RunnerUnavailable> =>
  Effect.flatMap(threadCode, (main) =>
    Effect.tryPromise({
      try: (signal) => check((shared ??= new Pool(1, main)), code, signal),
      catch: (error) =>
        new RunnerUnavailable({ message: `The sandbox's parser has lost its thread: ${(error as Error).message}` })
    })
  )

/** Statements that take many rows of parameters at once. */
import * as Effect from "effect/Effect"
import type { Parameters, Statements } from "./Connection.ts"

const MAX_ROWS = 128

export type Bulk = <A>(
  rows: ReadonlyArray<Parameters>,
  execute: (sql: string, parameters: Parameters) => Statements<A>
) => Statements<ReadonlyArray<A>>

/**
 * `sqlFor` gets a list such as `(?, ?), (?, ?)`. Rows go in runs whose lengths are powers of two, so that only a few
 * texts are ever prepared. `sqlForOne` replaces the text for a single row.
 */
export const bulk = (width: number, sqlFor: (rows: string) => string, sqlForOne?: string): Bulk => {
  const placeholders = `(${Array(width).fill("?").join(", ")})`
  const texts: Record<number, string | undefined> = { 1: sqlForOne }
  const textFor = (count: number) => (texts[count] ??= sqlFor(Array(count).fill(placeholders).join(", ")))
  return (rows, execute) => {
    const statements = []
    for (let start = 0, count = MAX_ROWS; start < rows.length; start += count) {
      while (start + count > rows.length) count /= 2
      const parameters: Array<unknown> = []
      for (const row of rows.slice(start, start + count)) parameters.push(...row)
      statements.push(execute(textFor(count), parameters))
    }
    const [first] = statements
    return first && statements.length === 1 ? Effect.map(first, (answer) => [answer]) : Effect.all(statements)
  }
}

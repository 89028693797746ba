/** `pnpm simulate [--seeds N] [--from SEED]`, or `--seed SEED` to repeat one and print the logs that it complains of. */
import { parseArgs } from "node:util"
import { simulate } from "./Simulation.ts"

const text = { type: "string" } as const
const { values } = parseArgs({ options: { seeds: text, from: text, seed: text } })
const first = Number(values.seed ?? values.from ?? 0)
const count = values.seed === undefined ? Number(values.seeds ?? 1000) : 1
if (!Number.isInteger(first) || !Number.isInteger(count)) throw new Error("Seeds and their number are whole numbers")

const totals = { seeds: count, failed: 0 }
for (let seed = first; seed < first + count; seed++) {
  const { violations, logs, counts } = simulate(seed)
  for (const [name, amount] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + amount
  if (violations.length === 0) continue
  totals.failed++
  console.log(`pnpm simulate --seed ${seed}   ${violations[0]}`)
  const named = new Set(violations[0].match(/(run|id)-\d+/g))
  for (const runId of values.seed === undefined ? [] : named) {
    for (const event of logs.get(runId) ?? [])
      console.log(JSON.stringify(event, (key, value) => (key === "stack" ? undefined : value)))
  }
}
console.log(
  Object.entries(totals)
    .map(([name, amount]) => `${amount} ${name}`)
    .join(", ")
)
// The fibers of crashed processes never end, and would keep this one alive.
process.stdout.write("", () => process.exit(totals.failed > 0 ? 1 : 0))

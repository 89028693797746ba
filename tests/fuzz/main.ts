/** `pnpm fuzz [TARGET…] [--seconds N] [--from SEED]`, or `pnpm fuzz TARGET --seed SEED` to repeat one input and print all of it. */
import { fork } from "node:child_process"
import { once } from "node:events"
import { parseArgs } from "node:util"
import { inputOf, type Verdict } from "./Target.ts"
import { targets } from "./Targets.ts"

const HEAP_MIB = 256
const PATIENCE_MS = 20_000
const SHOWN_LENGTH = 600

const text = { type: "string" } as const
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seconds: text, from: text, seed: text }
})
const names = positionals.length > 0 ? positionals : Object.keys(targets)
const first = Number(values.seed ?? values.from ?? 0)
const seconds = Number(values.seconds ?? 60)
if (!Number.isInteger(first) || !(seconds > 0)) throw new Error("A seed is a whole number, and --seconds is above 0")
if (!names.every((name) => name in targets)) throw new Error(`The targets are ${Object.keys(targets).join(", ")}`)

const startWorker = async () => {
  const execArgv = [...process.execArgv, `--max-old-space-size=${HEAP_MIB}`]
  const child = fork(new URL("worker.ts", import.meta.url), { execArgv })
  let answer: (verdict: Verdict) => void
  child.on("message", (verdict) => answer?.(verdict))
  child.on("exit", (code, signal) => {
    const why = signal === "SIGKILL" ? `No answer in ${PATIENCE_MS} ms` : `The process ended by ${signal ?? code}`
    answer?.({ isAccepted: false, failure: why })
  })
  await once(child, "message")
  const check = async (name: string, seed: number) => {
    const timer = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS)
    child.send({ name, seed })
    return new Promise<Verdict>((resolve) => (answer = resolve)).finally(() => clearTimeout(timer))
  }
  return { check, isAlive: () => child.exitCode === null && child.signalCode === null }
}

let worker = await startWorker()
let hasFailed = false
for (const name of names) {
  const deadline = values.seed === undefined ? performance.now() + (seconds * 1000) / names.length : 0
  const totals = { inputs: 0, accepted: 0, failed: 0 }
  const shown = new Set<string>()
  do {
    const seed = first + totals.inputs++
    if (!worker.isAlive()) worker = await startWorker()
    const { isAccepted, failure } = await worker.check(name, seed)
    if (isAccepted) totals.accepted++
    if (failure === undefined) continue
    totals.failed++
    // One input is shown for each place that fails.
    const place = failure.split("\n")[1] ?? failure
    if (shown.has(place)) continue
    shown.add(place)
    const input = JSON.stringify(inputOf(targets[name], seed))
    const isCut = values.seed === undefined && input.length > SHOWN_LENGTH
    console.log(`pnpm fuzz ${name} --seed ${seed}\n${failure}\n${isCut ? `${input.slice(0, SHOWN_LENGTH)}…` : input}\n`)
  } while (performance.now() < deadline)
  console.log(`${name}: ${totals.inputs} inputs, ${totals.accepted} accepted, ${totals.failed} failed`)
  hasFailed ||= totals.failed > 0
}
process.stdout.write("", () => process.exit(hasFailed ? 1 : 0))

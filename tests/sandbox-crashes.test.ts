/** Races and compensations in the sandbox give the same result whichever commit a crash hits. */
import { crashTest } from "@runfold/contract-tests"
import { SandboxRunner } from "@runfold/sandbox"
import { Context, Effect, Layer } from "effect"
import { expect, it } from "vitest"

const definition = (body) => ({
  name: "w",
  version: "1",
  runner: SandboxRunner.kind,
  code: `import { step } from "durable-workflows:workflow"; import { set } from "locks"; export default { async run() { ${body} } }`
})

const Locks = Context.GenericTag("Locks")
const layer = Layer.suspend(() => {
  const locks = {}
  const shim = `import { operation } from "durable-workflows:internal"; export const set = (...args) => operation("set", ...args)`
  const handlers = { set: ({ payload: [name, isHeld] }) => void (locks[name] = isHeld) }
  return Layer.merge(
    Layer.succeed(Locks, locks),
    SandboxRunner.layer({ plugins: { locks: { id: "locks", shim, handlers } } })
  )
})

it("gives each signal to the wait that wants it", async () => {
  const body = `
    const first = step.signal("first", "go")
    await Promise.race([first, step.sleep("nap", "1 hour")])
    const lost = await step.race("lost", { signal: () => step.signal("s", "go"), nap: () => step.sleep("nap", "1 hour") })
    return [lost.name, await step.signal("second", "go"), await first]`
  const signals = [1, 2].map((payload) => ({ signal: "go", payload, after: "3 hours" }))
  const { outcome } = await crashTest(definition(body), undefined, { layer, signals })
  expect(outcome.output).toEqual(["nap", 1, 2])
})

it("releases every lock", async () => {
  const body = `
    for (const name of ["a", "b"]) await step.do(name, () => set(name, true), { compensate: () => set(name, false) })
    throw new Error("no")`
  const observe = Effect.map(Locks, (locks) => ({ ...locks }))
  const { outcome } = await crashTest(definition(body), undefined, { layer, observe, ends: "failed" })
  expect(outcome.observed).toEqual({ a: false, b: false })
})

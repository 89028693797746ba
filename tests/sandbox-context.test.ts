import { MemoryStore } from "@runfold/adapter-memory"
import { durableWorkflows, workflowStore } from "@runfold/sandbox"
import { AsyncLocalStorage } from "node:async_hooks"
import { setImmediate } from "node:timers/promises"
import { expect, it, onTestFinished, vi } from "vitest"

const CODE = `
  import { call } from "host"
  export default { async run() { await call(); console.log("between"); await Promise.all([call(), call()]) } }`

it("a plugin's handler and onEvent see no caller's AsyncLocalStorage, though a request built the engine", async () => {
  const tenant = new AsyncLocalStorage()
  const seen = new Set()
  const look = (who) => void seen.add(`${who} sees ${tenant.getStore() ?? "nobody"}`)
  const call = async () => (look("a handler"), await setImmediate(), look("a handler"))
  const shim = `import { operation } from "durable-workflows:internal"; export const call = () => operation("call")`
  const workflows = await tenant.run("the builder", async () => {
    const store = workflowStore(MemoryStore.layer())
    const plugins = { host: { id: "host", shim, handlers: { call } } }
    const made = durableWorkflows({ store, plugins, onEvent: () => look("onEvent") })
    await store.deploy("w", "1", CODE)
    await made.create("w")
    return made
  })
  onTestFinished(() => workflows.dispose())
  await Promise.all([1, 2, 3, 4, 5].map((n) => tenant.run(`tenant ${n}`, () => workflows.create("w"))))
  await vi.waitFor(() => expect([...seen].toSorted()).toEqual(["a handler sees nobody", "onEvent sees nobody"]))
})

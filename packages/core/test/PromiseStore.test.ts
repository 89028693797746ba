import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { fromPromiseStore, StoreCorrupt, UnsupportedFormat } from "../src/index.ts"

const errorOf = (effect) => Effect.runPromise(Effect.flip(effect))

it('takes the answer "conflict" for AppendConflict', async () => {
  const store = fromPromiseStore({ append: async () => "conflict", remove: async () => "conflict" })
  for (const write of [store.append, store.remove]) {
    expect(await errorOf(write({ streamId: "a" }))).toMatchObject({ _tag: "AppendConflict", streamId: "a" })
  }
})

it("takes any other rejection or throw for StoreUnavailable, with its cause", async () => {
  const cause = new Error("connection refused")
  const store = fromPromiseStore({
    list: () => Promise.reject(cause),
    claim: () => {
      throw cause
    }
  })
  for (const operation of [store.list({}), store.claim({})]) {
    expect(await errorOf(operation)).toMatchObject({ _tag: "StoreUnavailable", message: "connection refused", cause })
  }
})

it.each([
  new StoreCorrupt({ message: "bad page" }),
  new UnsupportedFormat({ subject: "store", found: 2, supported: 1 })
])("passes $_tag on", async (error) => {
  const store = fromPromiseStore({ read: () => Promise.reject(error) })
  expect(await errorOf(store.read("a", { after: 0, limit: 0 }))).toMatchObject({
    _tag: error._tag,
    message: error.message
  })
})

it("stops hints when their scope closes", () => {
  const calls = []
  const start = (name) => () => (calls.push(name), () => calls.push(`stop ${name}`))
  const store = fromPromiseStore({ watch: start("watch"), watchDue: start("due") })
  Effect.runSync(Effect.scoped(Effect.all([store.watch("a", () => {}), store.watchDue(() => {})])))
  expect(calls).toEqual(["watch", "due", "stop due", "stop watch"])
})

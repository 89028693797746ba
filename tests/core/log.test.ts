import { fold, Value } from "@runfold/core"
import { Either, FastCheck as fc } from "effect"
import { describe, expect, it } from "vitest"
import { pause, reopen, retryDelay } from "../../packages/core/src/log/Decide.ts"
import { decodeEvent, encodeRecord } from "../../packages/core/src/log/Record.ts"
import { ByPosition } from "../../packages/core/src/runner/ByPosition.ts"

const check = (arbitrary, holds) => fc.assert(fc.property(arbitrary, holds), { seed: 1, numRuns: 300 })

const anyText = fc
  .array(fc.integer({ min: 0, max: 0xffff }), { maxLength: 6 })
  .map((units) => String.fromCharCode(...units))
const key = fc.oneof(fc.constantFrom("$", "v", "__proto__", "constructor"), anyText)
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(
      fc.constantFrom(undefined, null, true, -0, NaN, "Date"),
      fc.double(),
      fc.bigInt(),
      fc.date(),
      fc.uint8Array(),
      anyText
    ),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.array(fc.tuple(key, tie("value")), { maxLength: 3 }).map(Object.fromEntries),
    fc.array(fc.tuple(tie("value"), tie("value")), { maxLength: 3 }).map((entries) => new Map(entries)),
    fc.array(tie("value"), { maxLength: 3 }).map((items) => new Set(items))
  )
}))

const created = {
  _tag: "RunCreated",
  runId: "r",
  workflow: "w",
  version: "1",
  runner: "effect",
  input: null,
  seed: "s",
  nonce: "n"
}
const started = { _tag: "TurnStarted", id: "t", owner: { id: "o", host: "h", pid: 1 }, takeover: false }
const step = (_tag, stepId, more) => ({
  _tag,
  stepId,
  kind: "step",
  nodeId: stepId,
  nodeName: stepId,
  attempt: 1,
  ...more
})
const done = (stepId, more) => step("StepCompleted", stepId, { output: 1, ...more })
const place = (bodies) =>
  [created, ...bodies].map((body, index) => ({ ...body, position: index + 1, at: index, turn: 1 }))

describe("the codec", () => {
  it("gives back any storable value through a record, which any store can hold", () =>
    check(value, (original) => {
      const record = encodeRecord(
        place([{ _tag: "RunCompleted", output: Either.getOrThrow(Value.encode(original)) }])[1]
      )
      expect(record.isWellFormed() && !record.includes("\0") && !record.includes("\n")).toBe(true)
      expect(Value.decode(Either.getOrThrow(decodeEvent("run/r", 2, record)).output)).toEqual(original)
    }))

  it("refuses what would not come back the same, by its path", () => {
    expect(Value.encode({ a: [{ "b c": () => 1 }] }).left).toMatchObject({
      _tag: "UnstorableValue",
      path: '$.a[0]["b c"]'
    })
    expect(Value.encode(new URL("http://localhost")).left.found).toBe("an instance of URL")
  })

  it("reports a record that is cut anywhere as damaged, and a newer one as such", () => {
    const record = encodeRecord(place([done("a")])[1])
    for (let length = 0; length < record.length; length++) {
      expect(decodeEvent("run/r", 2, record.slice(0, length)).left).toMatchObject({ _tag: "StoreCorrupt", position: 2 })
    }
    expect(decodeEvent("run/r", 2, record.replace('"v":1', '"v":2')).left._tag).toBe("UnsupportedFormat")
  })
})

describe("the fold", () => {
  const stepId = fc.constantFrom("a", "b", "a/x")
  const failure = { reason: "error", error: { name: "E", message: "m" } }
  const history = fc
    .array(
      fc.oneof(
        fc.constantFrom(started, { _tag: "RunPaused" }, { _tag: "TurnReleased" }),
        fc.nat(3).map((id) => ({ _tag: "SignalReceived", id: `s${id}`, signal: "go", payload: id })),
        fc.nat(3).map((id) => ({ _tag: "CancelRequested", id: `c${id}` })),
        stepId.chain((id) =>
          fc.constantFrom(step("StepStarted", id), done(id), step("StepFailed", id, failure), step("StepAbandoned", id))
        ),
        stepId.map((id) => ({ _tag: "StepsForgotten", stepIds: [id] }))
      ),
      { maxLength: 30, size: "max" }
    )
    .map(place)

  it("is the same over stored records, and changes no event", () =>
    check(history, (events) => {
      const before = structuredClone(events)
      const stored = events.map((event) => Either.getOrThrow(decodeEvent("run/r", event.position, encodeRecord(event))))
      expect(fold(stored)).toEqual(fold(events))
      expect(events).toEqual(before)
    }))

  it("keeps the first cancel, and each signal id once and in order", () =>
    check(history, (events) => {
      const state = fold(events)
      const ids = events.filter(({ _tag }) => _tag === "SignalReceived").map(({ id }) => id)
      expect(state.cancel).toBe(events.find(({ _tag }) => _tag === "CancelRequested"))
      expect([...state.inbox.values()].flatMap((signals) => [...signals.values()].map(({ id }) => id))).toEqual([
        ...new Set(ids)
      ])
    }))

  it("gives each step the status of its last event, unless it was forgotten since", () =>
    check(history, (events) => {
      const state = fold(events)
      const statuses = {
        StepStarted: "running",
        StepCompleted: "completed",
        StepFailed: "failed",
        StepAbandoned: "abandoned"
      }
      for (const id of ["a", "b", "a/x"]) {
        const last = events.findLast((event) => event.stepId === id || event.stepIds?.includes(id))
        expect(state.steps.get(id)?.status).toBe(statuses[last?._tag])
        expect(state.openSteps.has(id)).toBe(last?._tag === "StepStarted")
      }
    }))
})

describe("decisions", () => {
  it("evict a step with those inside it and those after it", () => {
    const state = fold(place([started, done("ab"), done("a%2Fb"), done("a/x", { parent: "a" }), done("a"), done("z")]))
    expect(reopen(state, { cause: "evict", stepId: "a" }, 0).right.events[0].forget).toEqual(["a/x", "a", "z"])
  })

  it("make a paused run due at its earliest timer", () => {
    const waits = [9, 5].map((dueAt) => step("StepWaiting", `s${dueAt}`, { wait: { kind: "sleep", dueAt } }))
    expect(pause(fold(place([started, ...waits])), [], 0).patch.dueAt).toBe(5)
  })

  it("back off up to the cap, and stop at the last attempt", () => {
    const policy = { attempts: 4, delayMs: 10, factor: 3, maxDelayMs: 50 }
    expect([1, 2, 3, 4].map((attempt) => retryDelay(policy, attempt, { reason: "error" }, false))).toEqual([
      10,
      30,
      50,
      undefined
    ])
  })
})

it("delivers results earliest first", () =>
  check(fc.array(fc.nat(), { maxLength: 50, size: "max" }), (positions) => {
    const heap = new ByPosition()
    for (const position of positions) heap.push({ position })
    expect(positions.map(() => heap.pop().position)).toEqual(positions.toSorted((a, b) => a - b))
    expect(heap.pop()).toBeUndefined()
  }))

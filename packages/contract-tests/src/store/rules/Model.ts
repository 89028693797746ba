/** Random operations, from fixed seeds, on the store and on a plain Map that follows `Headers`. */
import { type AppendRequest, type ClaimRequest, Headers, type StreamFilter, type StreamHeader } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as FastCheck from "effect/FastCheck"
import assert from "node:assert/strict"
import { type Driver, idsOf, newHeader, outcome, records } from "../Driver.ts"
import { rule } from "../Subject.ts"

const { boolean, constantFrom, integer, oneof, option, record, subarray } = FastCheck

const some = <Fields>(fields: { [Name in keyof Fields]: FastCheck.Arbitrary<Fields[Name]> }) =>
  record(fields, { requiredKeys: [] })

const id = constantFrom(..."a ab abc b ba bb c d e f g h".split(" "))
const time = integer({ min: 0, max: 30 })
const limit = integer({ min: 1, max: 6 })
const [names, statuses, routes] = [
  ["order", "ship"],
  ["pending", "paused", "done"],
  ["main", "other"]
]
const name = constantFrom(...names)
const kind = constantFrom("run", "run", "run", "definition")
const index = {
  status: constantFrom(...statuses),
  open: boolean(),
  held: constantFrom(false, false, true),
  route: constantFrom(...routes),
  dueAt: option(time),
  leaseUntil: option(time, { freq: 2 })
}
const family = constantFrom("a", "b")

const operation = oneof(
  record({
    type: constantFrom("create" as const),
    id,
    now: time,
    header: record({ ...index, kind, name, parent: option(family, { freq: 2 }), root: family, createdAt: time })
  }),
  record({
    type: constantFrom("append" as const),
    id,
    now: time,
    at: constantFrom("open" as const, "exact" as const, "exact" as const, "stale" as const),
    count: integer({ min: 0, max: 2 }),
    patch: oneof(some(index), record({ wakeAt: time }))
  }),
  record({ type: constantFrom("remove" as const, "read" as const, "read" as const), id }),
  record({
    type: constantFrom("claim" as const),
    request: record({ now: time, routes: subarray(routes), limit }),
    names: some({ name, exceptNames: subarray(names) })
  }),
  ...[
    some({ name, status: subarray(statuses), open: boolean(), parent: constantFrom(null), updatedBefore: time }),
    some({ idPrefix: constantFrom("a", "b"), dueBy: time, open: boolean() }),
    some({ parent: option(family), root: family, status: subarray(statuses) })
  ].map((filter) => record({ type: constantFrom("list" as const), kind, filter, limit }))
)

type Operation = typeof operation extends FastCheck.Arbitrary<infer A> ? A : never

type Model = Map<string, { readonly header: StreamHeader; readonly records: ReadonlyArray<string> }>

const headersOf = (model: Model) => Array.from(model.values(), ({ header }) => header)

const append = (s: Driver, model: Model, request: AppendRequest) =>
  Effect.map(outcome(s.store.append(request)), (answer) => {
    const before = model.get(request.streamId)
    const header = Headers.afterAppend(before?.header, request)
    assert.equal(answer, header?.version ?? "conflict")
    if (header) model.set(request.streamId, { header, records: [...(before?.records ?? []), ...request.records] })
  })

/** Ties are the store's to order, so this compares times, and that all pages together are right. */
const list = (s: Driver, model: Model, filter: StreamFilter) =>
  Effect.gen(function* () {
    const expected = headersOf(model).filter((header) => Headers.matchesFilter(header, filter))
    const found: Array<StreamHeader> = []
    for (let count = 0; count <= expected.length; count += filter.limit) {
      const after = found.at(-1)
      found.push(...(yield* s.list({ ...filter, ...(after && { after }) })))
    }
    const times = (headers: ReadonlyArray<StreamHeader>) => headers.map(({ createdAt }) => createdAt)
    assert.deepEqual(found.toSorted(Headers.listOrder), expected.sort(Headers.listOrder))
    assert.deepEqual(times(found), times(expected))
  })

const claim = (s: Driver, model: Model, request: ClaimRequest) =>
  Effect.map(s.claim(request), (claimed) => {
    const due = headersOf(model).filter((header) => Headers.matchesClaim(header, request))
    const taken = due.filter(({ streamId }) => idsOf(claimed).includes(streamId))
    const times = (headers: typeof due) => headers.map((h) => Headers.claimableAt(h) ?? 0).sort((a, b) => a - b)
    assert.equal(claimed.length, taken.length)
    assert.deepEqual(times(taken), times(due).slice(0, request.limit))
    for (const header of taken) {
      const records = model.get(header.streamId)?.records ?? []
      model.set(header.streamId, { header: { ...header, dueAt: request.until }, records })
    }
  })

const perform = (s: Driver, model: Model, op: Operation, step: number): Effect.Effect<unknown, unknown> => {
  if (op.type === "list") return list(s, model, { kind: op.kind, ...op.filter, limit: op.limit })
  if (op.type === "claim") return claim(s, model, { ...op.request, ...op.names, until: op.request.now + 5 })
  const stream = model.get(op.id)
  const { incarnation = "none", version = 0 } = stream?.header ?? {}
  const streamId = op.id
  switch (op.type) {
    case "create": {
      const expect = { _tag: "New", header: newHeader(streamId, op.header) } as const
      return append(s, model, {
        streamId,
        incarnation: `${step}`,
        expect,
        records: records(1, `${step}-`),
        now: op.now
      })
    }
    case "append": {
      const exact = { _tag: "Exact", version: op.at === "stale" ? version + 1 : version } as const
      const write = { records: records(op.count, `${step}-`), patch: op.patch, now: op.now }
      return append(s, model, { streamId, incarnation, expect: op.at === "open" ? { _tag: "Open" } : exact, ...write })
    }
    case "remove":
      return Effect.map(outcome(s.remove(streamId, version, incarnation)), (answer) =>
        assert.equal(answer !== "conflict", model.delete(streamId))
      )
    case "read":
      return stream
        ? Effect.map(s.whole(streamId), (found) => assert.deepEqual(found, stream))
        : Effect.map(s.exists(streamId), (exists) => assert.equal(exists, false))
  }
}

export const modelRules = [
  rule("model: 1,500 random operations agree with the rules in Headers", function* (s) {
    const model: Model = new Map()
    for (const [step, op] of FastCheck.sample(operation, { seed: 1, numRuns: 1500, unbiased: true }).entries()) {
      yield* Effect.catchAllDefect(perform(s, model, op, step), (cause) =>
        Effect.fail(new Error(`Operation ${step}, ${JSON.stringify(op)}: ${String(cause)}`, { cause }))
      )
    }
  })
]

/** The parsers of what the engine stores and hands out: values, records, export files and cursors. */
import { MemoryStore } from "@runfold/adapter-memory"
import * as Core from "@runfold/core"
import { GraphRunner } from "@runfold/graph"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Stream from "effect/Stream"
import assert from "node:assert/strict"
import { createHash } from "node:crypto"
import { readdirSync, readFileSync } from "node:fs"
import { eventSchemas } from "../../packages/core/src/kernel/log/Event.ts"
import { decodeEvent } from "../../packages/core/src/kernel/log/Record.ts"
import { type Chance, mutateJson, mutateText, oddJson } from "./Mutations.ts"
import { type Target, unlessTagged } from "./Target.ts"

const { EventStore, InProcessWorkflowEngine, Replay, RunControl, RunQuery, Value } = Core

const fixtures = new URL("../formats/fixtures/", import.meta.url)
const EXPORTS = ["1/", "1-states/open/", "1-states/ended/"].flatMap((folder) =>
  readdirSync(new URL(folder, fixtures))
    .filter((name) => name.endsWith(".jsonl"))
    .sort()
    .map((name) => readFileSync(new URL(folder + name, fixtures), "utf8"))
)
/** Format 2: generations, a child, a feed, a state, labels, a quota and a deadline. */
const YEARS = readFileSync(new URL("years.jsonl", import.meta.url), "utf8")
const anExport = (random: Chance) => (random.oneIn(2) ? YEARS : random.pick(EXPORTS))
const linesOf = (text: string) => text.trim().split("\n")
const isRecord = (line: string) => line.includes('"_tag"') && !line.includes('"logPosition"')
const JSON_WORDS = ['"', "{", "}", "[", "]", ":", ",", "null", "\\u0000", "\\ud800", "1e999", '"$"']

/** JSON that fits a schema, so that every kind of event is met, also those that no fixture has. */
const instanceOf = (type, random: Chance, depth = 0): unknown => {
  const of = (inner) => instanceOf(inner, random, depth + 1)
  switch (type._tag) {
    case "Literal":
      return type.literal
    case "StringKeyword":
      return random.pick(["a", "b", "a/b", ""])
    case "NumberKeyword":
      return random.below(6)
    case "BooleanKeyword":
      return random.oneIn(2)
    case "Union":
      return of(random.pick(type.types))
    case "Suspend":
      return depth > 6 ? undefined : of(type.f())
    case "Refinement":
      return of(type.from)
    case "TupleType":
      return [...type.elements, ...type.rest].map((item) => of(item.type))
    case "TypeLiteral":
      return Object.fromEntries(type.propertySignatures.map((field) => [field.name, of(field.type)]))
    default:
      return type._tag === "UndefinedKeyword" ? undefined : [1]
  }
}

const newRecord = (random: Chance): string =>
  JSON.stringify({ ...(instanceOf(random.pick(eventSchemas).ast, random) as object), at: 1, turn: 1, v: 2 })

const mutateLine = (line: string, random: Chance): string =>
  random.oneIn(6) ? mutateText(line, JSON_WORDS, random) : mutateJson(line, random)

/** Puts records of any kind in the place of others, and damages one line. */
const mutateLines = (given: ReadonlyArray<string>, random: Chance): Array<string> => {
  const isReplaced = (line) => isRecord(line) && !line.includes("RunCreated") && random.oneIn(6)
  const lines = given.map((line) => (isReplaced(line) ? newRecord(random) : line))
  // Half of the time among the last, where the feeds are.
  const index = lines.length - 1 - random.below(random.oneIn(2) ? lines.length : Math.ceil(lines.length / 3))
  return lines.with(index, mutateLine(lines[index], random))
}

const values: Target = {
  input: (random) => oddJson(random),
  check: (input) => {
    const decoded = unlessTagged(() => Value.decode(JSON.parse(input)))
    const stored = decoded && Either.getOrUndefined(Value.encode(decoded.value))
    if (stored === undefined) return false
    const text = JSON.stringify(stored)
    assert.equal(JSON.stringify(Either.getOrThrow(Value.encode(Value.decode(JSON.parse(text))))), text)
    return true
  }
}

const records: Target = {
  input: (random) => {
    const history = linesOf(anExport(random)).filter(isRecord)
    return mutateLines(history, random).join("\n")
  },
  check: (input) => {
    const events = Either.getOrUndefined(
      Either.all(input.split("\n").map((record, index) => decodeEvent("run/r", index + 1, record)))
    )
    if (events?.[0]?._tag !== "RunCreated") return false
    const state = Core.fold(events)
    for (const event of events) JSON.stringify([event, Core.describeEvent(event)])
    return unlessTagged(() => Core.runViewOf(state)) !== undefined
  }
}

/** What a database would refuse, as the store port says. The memory store takes it all. */
const checkRequest = (request: unknown): void =>
  void JSON.stringify(request, (key, value) => {
    if (key === "records") return undefined
    const isBadText = typeof value === "string" && (/[\0\p{Surrogate}]/u.test(value) || value.length > 4096)
    const isBadNumber = typeof value === "number" && !Number.isSafeInteger(value)
    assert(!isBadText && !isBadNumber, `The store was asked for a bad ${JSON.stringify(key)}`)
    return value
  })

const strictStore = Layer.effect(
  EventStore,
  Effect.map(EventStore, (store) => {
    const strict =
      (name) =>
      (...request) =>
        Effect.zipRight(
          Effect.sync(() => checkRequest(request)),
          store[name](...request)
        )
    return { ...store, ...Object.fromEntries(["append", "read", "list", "remove"].map((name) => [name, strict(name)])) }
  })
).pipe(Layer.provide(MemoryStore.layer()))

/** It has no worker, so nothing of what it is given runs. */
const makeEngine = () =>
  ManagedRuntime.make(
    InProcessWorkflowEngine.layer({}).pipe(
      Layer.provide([strictStore, GraphRunner.layer()]),
      Layer.provide(Logger.remove(Logger.defaultLogger))
    )
  )

/** A defect goes through. */
const succeeds = (effect) =>
  Effect.match(effect, { onSuccess: () => true, onFailure: (error) => (assert.ok(error._tag), false) })

const withEngine = async (program) => {
  const engine = makeEngine()
  try {
    return await engine.runPromise(Effect.gen(program))
  } finally {
    await engine.dispose()
  }
}

/** As a tool that edits an export leaves it. */
export const withChecksum = (lines: ReadonlyArray<string>): string => {
  const body = `${lines.join("\n")}\n`
  return `${body}{"sha256":"${createHash("sha256").update(body).digest("hex")}"}\n`
}

const exports: Target = {
  input: (random) => {
    const text = anExport(random)
    if (random.oneIn(10)) return mutateText(text, JSON_WORDS, random)
    return withChecksum(mutateLines(linesOf(text).slice(0, -1), random))
  },
  check: (input) =>
    withEngine(function* () {
      const [replay, query] = [yield* Replay, yield* RunQuery]
      const isImported = yield* succeeds(replay.import(input))
      const { runs } = yield* query.list()
      assert.equal(runs.length > 0, isImported, "A file that was refused left a run behind")
      for (const { runId } of runs) {
        yield* succeeds(query.get(runId))
        yield* succeeds(Stream.runDrain(query.events(runId, { follow: false })))
        yield* succeeds(Stream.runDrain(query.feeds(runId, { follow: false })))
        yield* succeeds(query.state(runId, "status"))
        yield* succeeds(Stream.runDrain(replay.export(runId)))
      }
      yield* replay.verify()
      const control = yield* RunControl
      for (const { runId } of runs) yield* succeeds(Effect.zipRight(control.terminate(runId), control.purge(runId)))
      return isImported
    })
}

/** Asks for a page of runs, for a tree's events and for its feeds after the cursor. Each yields its own cursors. */
const readAfter = (after: string | undefined) =>
  Effect.map(RunQuery, (query) => [
    Effect.map(query.list({ limit: 1, after }), ({ next }) => [next]),
    ...[query.events, query.feeds].map((read) =>
      Effect.map(Stream.runCollect(read("years", { after, follow: false })), (items) =>
        Array.from(items, ({ cursor }) => cursor)
      )
    )
  ])

const [CURSORS, cursorEngine] = await (async () => {
  const engine = makeEngine()
  await engine.runPromise(Effect.flatMap(Replay, (replay) => replay.import(YEARS)))
  return [await engine.runPromise(Effect.flatMap(readAfter(undefined), Effect.all)), engine] as const
})()

const cursors: Target = {
  input: (random) => {
    const cursor = random.pick(random.pick(CURSORS))
    const isOfFeed = cursor.includes(".")
    if (isOfFeed || random.oneIn(5)) return mutateText(cursor, ["=", "-", "_", "+", "AAAA", "9", "."], random)
    return Buffer.from(mutateJson(Buffer.from(cursor, "base64url").toString(), random)).toString("base64url")
  },
  check: async (input) => {
    const answers = await cursorEngine.runPromise(Effect.flatMap(readAfter(input), Effect.forEach(succeeds)))
    return answers.includes(true)
  }
}

export const storedTargets = { values, records, exports, cursors }
export const closeEngines = () => cursorEngine.dispose()

import { describe, expect, it } from "@effect/vitest"
import { MemoryStore } from "@runfold/adapter-memory"
import { EventStore, InProcessWorkflowEngine, Replay, Signal, Step, StoreUnavailable, Workflow } from "@runfold/core"
import { Effect, Layer, Option, Redacted, Stream } from "effect"
import { createHash, randomBytes } from "node:crypto"
import { mkdtempSync, readdirSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { afterEach, vi } from "vitest"
import { ports } from "./support.ts"

const MB = 1024 * 1024
const make = (name, run) => Workflow.make({ name, version: "1", run })
const fill = (steps) =>
  Effect.forEach(Array(steps).keys(), (n) => Step.run(`${n}`, Effect.succeed("x".repeat(MB))), { discard: true })
const Child = make("child", fill)
const Tree = make("tree", (steps) =>
  Effect.all([Step.child("c", Child, steps), fill(steps), Step.signal("go", Signal.make("go"))], { discard: true })
)

/** An engine on a new store, whose appends go through `store.intercept`. */
const engineWith = (options) =>
  Effect.gen(function* () {
    const real = yield* MemoryStore.make
    const store = { ...real, intercept: (_request, append) => append }
    const append = (request) => Effect.suspend(() => store.intercept(request, real.append(request)))
    const layer = InProcessWorkflowEngine.layer({ workflows: [Tree, Child], ...options })
    const services = yield* Layer.build(Layer.provide(layer, Layer.succeed(EventStore, { ...real, append })))
    const [all, replay] = yield* Effect.provide(Effect.all([ports, Replay]), services)
    return { ...all, replay, store }
  })
const newEngine = engineWith({})

const exportOf = (steps) =>
  Effect.flatMap(newEngine, ({ engine, replay }) =>
    Effect.zipRight(engine.submit(Tree, steps, { runId: "r" }), Stream.mkString(replay.export("r")))
  )

/** The export with other lines, and the checksum that fits them. */
const edited = (text, edit) => {
  const body = edit(text.slice(0, text.lastIndexOf('{"sha256"')))
  return `${body}${JSON.stringify({ sha256: createHash("sha256").update(body).digest("hex") })}\n`
}

const finishes = ({ engine, control, replay }) =>
  Effect.gen(function* () {
    expect(yield* replay.verify()).toEqual({ checked: 2, problems: [] })
    yield* control.signal("r", "go")
    expect(yield* engine.resume("r")).toMatchObject({ success: true })
  })

const down = new StoreUnavailable({ message: "down" })
const test = (name, body) => it.scopedLive(name, () => Effect.gen(body))
afterEach(() => vi.unstubAllEnvs())

describe("an import", () => {
  test("appends in batches of bounded size, also when answers are lost", function* () {
    const target = yield* newEngine
    const sizes = []
    target.store.intercept = ({ records }, append) =>
      sizes.push(records.join("").length) % 2 === 1 ? Effect.zipRight(append, down) : append
    yield* target.replay.import(yield* exportOf(9))
    expect(Math.max(...sizes)).toBeLessThan(5 * MB)
    target.store.intercept = (_request, append) => append
    yield* finishes(target)
  })

  test("keeps each record as it is written", function* () {
    const { replay, store } = yield* newEngine
    const text = edited(yield* exportOf(0), (lines) => lines.replaceAll('"RunPaused",', '"RunPaused", "n":1.10,'))
    yield* replay.import(text)
    const { records } = Option.getOrThrow(yield* store.read("run/r", { after: 0, limit: 100 }))
    expect(records.at(-2)).toContain("1.10")
    expect(text).toContain(records.slice(0, -1).join("\n"))
  })

  test("needs no key for a sealed value, and leaves the run to the workers that have it", function* () {
    const login = Step.run("login", Effect.succeed(Redacted.make("hunter2")))
    const Secret = make("secret", () =>
      Effect.map(Effect.zipLeft(login, Step.signal("go", Signal.make("go"))), Redacted.value)
    )
    const keyed = engineWith({ workflows: [Secret], secretKeys: [randomBytes(32).toString("base64")] })
    const [source, keyless, target] = yield* Effect.all([keyed, newEngine, keyed])
    yield* source.engine.submit(Secret, undefined, { runId: "r" })
    yield* keyless.replay.import(source.replay.export("r"))
    yield* target.replay.import(keyless.replay.export("r"))
    const routeIn = ({ store }) => Effect.map(store.list({ kind: "run", limit: 1 }), ([{ route }]) => route)
    expect(yield* routeIn(keyless)).toBe(yield* routeIn(source))
    yield* target.control.signal("r", "go")
    expect(yield* target.engine.resume("r")).toMatchObject({ output: "hunter2" })
  })

  test("that is cut off at any append leaves no run to act on, and can be repeated", function* () {
    const text = yield* exportOf(5)
    for (let allowed = 0; ; allowed++) {
      const target = yield* newEngine
      const { engine, control, query, replay, store } = target
      let appends = 0
      store.intercept = (_request, append) => (appends++ < allowed ? append : down)
      if (yield* Effect.isSuccess(replay.import(text))) return expect(allowed).toBeGreaterThan(3)
      store.intercept = (_request, append) => append
      yield* replay.verify({ rebuild: true })
      expect((yield* query.list({ parentRunId: null })).runs).toEqual([])
      for (const attempt of [engine.resume("r"), engine.cancel("r"), control.signal("r", "go"), query.get("r")])
        expect((yield* Effect.flip(attempt)).message).toMatch(allowed === 0 ? /no run "r"/ : /import it again/)
      expect(yield* store.list({ kind: "run", dueBy: Number.MAX_SAFE_INTEGER, limit: 1 })).toEqual([])
      expect(yield* replay.import(text)).toEqual({ runId: "r", runs: 2 })
      yield* finishes(target)
    }
  })

  test("that is cut off at any append can be purged, and leaves nothing behind", function* () {
    const text = yield* exportOf(5)
    for (let allowed = 1; ; allowed++) {
      const { control, replay, store } = yield* newEngine
      let appends = 0
      store.intercept = (_request, append) => (appends++ < allowed ? append : down)
      if (yield* Effect.isSuccess(replay.import(text))) return expect(allowed).toBeGreaterThan(3)
      store.intercept = (_request, append) => append
      expect(yield* control.purge("r")).toEqual({ purged: ["r"] })
      expect(yield* store.list({ kind: "run", limit: 9 })).toEqual([])
    }
  })

  test("writes nothing of a large file that is damaged at its end, and keeps no copy of any", function* () {
    const folder = mkdtempSync(join(tmpdir(), "runfold-transfer-"))
    yield* Effect.addFinalizer(() => Effect.sync(() => rmSync(folder, { recursive: true })))
    vi.stubEnv("TMPDIR", folder)
    const { replay, store } = yield* newEngine
    const text = yield* exportOf(5)
    store.intercept = () => Effect.die("Nothing may be written")
    for (const [broken, message] of [
      [text.slice(0, -100), /cut short/],
      [text.replace('"RunCompleted"', '"RunCompletex"'), /checksum/],
      [edited(text, (lines) => lines.slice(0, lines.lastIndexOf("\n{") + 1)), /lacks 1 of its events/],
      [edited(text, (lines) => lines.replace('{"run":"r"', '{"run":"s"')), /first event of run "s"/]
    ]) {
      const seen = Stream.tap(Stream.make(broken, ""), () => Effect.sync(() => expect(readdirSync(folder)).toEqual([])))
      expect((yield* Effect.flip(replay.import(seen))).message).toMatch(message)
    }
    expect(readdirSync(folder)).toEqual([])
  })

  test("writes nothing when a descendant's id is taken", function* () {
    const { engine, replay, store } = yield* newEngine
    const text = yield* exportOf(5)
    const [, runId] = /"childRunId":"(.*?)"/.exec(text)
    yield* engine.submit(Child, 0, { runId })
    store.intercept = () => Effect.die("Nothing may be written")
    expect(yield* Effect.flip(replay.import(text))).toMatchObject({ _tag: "RunIdConflict", runId })
  })

  test("refuses endless text that is no export", function* () {
    const { replay } = yield* newEngine
    for (const piece of ["x".repeat(1000), "a,b\n"]) {
      const text = Stream.concat(Stream.take(Stream.repeatValue(piece), 100), Stream.die("It read on"))
      expect((yield* Effect.flip(replay.import(text))).message).toMatch(/not a Runfold export/)
    }
  })
})

test("an export fails, with no last line, if its run is replaced while it is read", function* () {
  const { engine, control, replay } = yield* newEngine
  yield* engine.submit(Child, 1, { runId: "r" })
  const replace = Effect.zipRight(control.purge("r"), engine.submit(Child, 2, { runId: "r" }))
  const read = Stream.runForEach(replay.export("r"), (line) => (line.startsWith('{"run"') ? replace : Effect.void))
  expect(yield* Effect.flip(read)).toMatchObject({ _tag: "RunNotFound" })
})

import { RunControl } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as FastCheck from "effect/FastCheck"
import { readdirSync, rmSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { AgentError, Gates, Graph } from "../src/index.ts"
import { noted, project } from "./Harness.ts"

describe("a replay", () => {
  const nodes = [
    noted("first", { always_run: true, output_type: "note" }),
    { id: "polish", depends_on: ["first"], loop: { prompt: "go", until_bash: "echo check >> ran", max_iterations: 2 } },
    { id: "gate", approval: { message: "Go?" }, depends_on: ["polish"] },
    noted("last", { depends_on: ["gate"] })
  ]

  it("starts no process, asks no agent, and writes no file", async () => {
    const { start, replay, requests, root, path, call, gates } = project(nodes, { agent: () => "ok" })
    await start()
    await call(Gates.answer((await gates())[0], { decision: "approve" }))
    for (const name of [".runfold", "ran"]) rmSync(path(name), { recursive: true })
    expect(await replay()).toMatchObject({ steps: 3 })
    expect([readdirSync(root), requests.length]).toEqual([["main.yaml"], 1])
  })

  it("finds where a changed file parts from the run", async () => {
    const { start, replay, write, load } = project(nodes, { agent: () => "ok" })
    await start()
    const against = async (changed) => {
      write("main.yaml", changed)
      return (await replay({ against: (await load()).definition })).divergence
    }
    expect(await against([...nodes, noted("more", { depends_on: ["last"] })])).toBeUndefined()
    expect(await against([nodes[0]])).toMatchObject({ cause: "removed", stepId: "polish" })
  })
})

it("an upgrade gives a graph its new nodes and defaults, unless it would lack an input or run a node again", async () => {
  const gate = { id: "gate", approval: { message: "Go?" }, depends_on: ["a", "b"] }
  const nodes = [noted("a"), noted("b", { depends_on: ["a"] }), gate]
  const { start, write, load, call, answer, lines } = project(nodes)
  await start()
  const upgradeTo = async (nodes, inputs?) => {
    write("main.yaml", JSON.stringify({ name: "main", description: "main", inputs, nodes }))
    const loaded = await load()
    await call(Graph.deploy(loaded))
    const upgrade = (control) => control.upgrade("run", { version: loaded.definition.version })
    return (await call(Effect.flatMap(RunControl, upgrade))).refused[0]
  }
  const longer = [...nodes, noted("last", { depends_on: ["gate"], bash: "echo $INPUTS.tone" })]
  expect(await upgradeTo(longer, { tone: { required: true } })).toMatchObject({
    reason: "input",
    message: expect.stringContaining('"tone"')
  })
  expect(await upgradeTo([noted("a"), noted("b"), gate])).toMatchObject({ reason: "repeats" })
  expect((await upgradeTo([noted("renamed")])).advice).toMatch(/^Let no node/)
  expect(await upgradeTo(longer, { tone: { default: "calm" } })).toBeUndefined()
  expect([(await answer("approve")).outputs.last, lines("ran")]).toEqual(["calm", ["a", "b", "last"]])
})

describe("any graph", () => {
  const again = { max_iterations: 2, until: "DONE" }
  const KINDS = [
    (reads) => ({ prompt: `got ${reads}` }),
    (reads) => ({ prompt: `got ${reads}`, trigger_rule: "all_done" }),
    (reads) => ({ prompt: `got ${reads}`, trigger_rule: "one_success", output_type: "note" }),
    (reads) => ({ prompt: `got ${reads}`, always_run: true }),
    () => ({ prompt: "never", when: "$INPUTS.go == false" }),
    () => ({ approval: { message: "Go?", capture_response: true } }),
    () => ({
      loop: { prompt: "DO$LOOP_PREV_OUTPUT", ...again, until: "DODO", interactive: true, gate_message: "More?" }
    }),
    () => ({
      loop_group: {
        ...again,
        until: "xx",
        nodes: [
          { id: "x", prompt: "x$LOOP_PREV.x.output" },
          { id: "y", prompt: "$x.output", depends_on: ["x"] }
        ]
      }
    }),
    () => ({ workflow: "child", input: "one" }),
    () => ({ workflow: "child", fan_out: { items: "[1, 2, 3]", max_parallel: 2, join: "all_success" } })
  ]
  const child = [
    { id: "gate", approval: { message: "Go?" }, when: "$say.output.n == 2" },
    { id: "say", prompt: '{"n": "$ARGUMENTS"}' }
  ]
  const graphs = FastCheck.array(FastCheck.tuple(FastCheck.constantFrom(...KINDS), FastCheck.nat(255)), {
    minLength: 4,
    maxLength: 8
  }).map((picks) =>
    picks.map(([kind, mask], index) => {
      const depends_on = picks.slice(0, index).flatMap((_, other) => ((mask >> other) % 4 === 0 ? [`n${other}`] : []))
      return { id: `n${index}`, depends_on, ...kind(depends_on.map((id) => `$${id}.output`).join()) }
    })
  )
  const troubles = FastCheck.array(FastCheck.constantFrom("none", "none", "fail", "interrupt"), {
    minLength: 24,
    maxLength: 24
  })

  /** Each call of the agent meets the next trouble. The run is resumed and approved until it completes. */
  const finish = async (nodes, trouble: Array<string>) => {
    let abort = new AbortController()
    const agent = ({ prompt }) => {
      const next = trouble.shift()
      if (next === "interrupt") abort.abort()
      return next === "fail" ? new AgentError({ message: "Trouble" }) : Effect.as(Effect.yieldNow(), prompt)
    }
    const files = { "main.yaml": [{ id: "root", prompt: "go" }, ...nodes], "child.yaml": child }
    const { start, resume, view, gates, call } = project(files, { agent })
    const survive = (move) => move.catch((error) => (abort.signal.aborted ? view() : Promise.reject(error)))
    let run = await survive(start({ inputs: { go: true }, baseBranch: "main" }, abort.signal))
    for (let moves = 0; run.status !== "completed"; moves++) {
      expect([moves < 100, run.error?.name ?? "NodeFailed"], run.error?.message).toEqual([true, "NodeFailed"])
      const [gate] = run.status === "paused" ? await gates() : []
      if (gate) await call(Gates.answer(gate, { decision: "approve" }))
      abort = new AbortController()
      run = await survive(resume("run", abort.signal))
    }
    return nodes.map(({ id }) => [id, run.states[id], run.outputs[id]])
  }

  it("ends the same through failures and interruptions as without", async () => {
    const property = FastCheck.asyncProperty(graphs, troubles, async (nodes, trouble) => {
      expect(await finish(nodes, [...trouble])).toEqual(await finish(nodes, []))
    })
    await FastCheck.assert(property, { seed: 4, numRuns: 25, endOnFailure: true })
  })
})

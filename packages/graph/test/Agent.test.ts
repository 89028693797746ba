import * as Effect from "effect/Effect"
import { readFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { AgentError } from "../src/index.ts"
import { project, run, until } from "./Harness.ts"

describe("an agent", () => {
  it("gets the prompt, the context and the pass-through keys", async () => {
    const agents = { helper: { prompt: "For $ARGUMENTS", tools: ["Read"] } }
    const { start, requests } = project(
      {
        "main.yaml": {
          model: "small",
          provider: "acme",
          nodes: [
            {
              id: "a",
              prompt: "Do $ARGUMENTS",
              model: "large",
              hooks: { x: "$ARGUMENTS" },
              systemPrompt: "$INPUTS.n",
              agents
            },
            { id: "b", command: "review", depends_on: ["a"], with: { what: "<$a.output>" } }
          ]
        },
        ".runfold/commands/team/review.md": "Review $INPUTS.what, $INPUTS.n for $CONTEXT"
      },
      { agent: () => " reply\n" }
    )
    const { output, transcriptPath } = await start({ arguments: "it", context: "the bug", inputs: { n: 1 } })
    expect(requests.map(({ prompt }) => prompt)).toEqual([
      "Do it\n\n---\n\nthe bug",
      "Review < reply\n>, 1 for the bug"
    ])
    expect(requests[0].settings).toEqual({
      model: "large",
      provider: "acme",
      hooks: { x: "$ARGUMENTS" },
      systemPrompt: "1",
      agents: { helper: { prompt: "For it", tools: ["Read"] } }
    })
    expect(requests[0]).toMatchObject({ runId: "run", nodeId: "a", attempt: 1, idempotencyKey: expect.any(String) })
    expect([output, readFileSync(transcriptPath, "utf8")]).toEqual([" reply\n", "[a]  reply\n[b]  reply\n"])
  })

  it.each([
    [" \n", "reply is blank"],
    ["Sure!", "not JSON"],
    ['{"n": "1"}', "reply/n must be number"]
  ])("fails its node with the reply %j", async (reply, message) => {
    const output_format = { type: "object", properties: { n: { type: "number" } } }
    expect(
      (await run([{ id: "a", prompt: "go", output_format }], undefined, { agent: () => reply })).errors.a
    ).toContain(message)
  })

  it("is not asked again if it has a defect", async () => {
    const { status, errors } = await run([{ id: "a", prompt: "go" }], undefined, {
      agent: () => Effect.dieMessage("Bug")
    })
    expect([status, errors.a]).toEqual(["failed", "Bug"])
  })

  it("is needed", async () => {
    expect((await run([{ id: "a", prompt: "go" }])).errors.a).toContain("needs an agent")
  })

  it("fails when it has been silent for its idle timeout", async () => {
    const { start, requests, advance, view } = project([{ id: "a", prompt: "go", idle_timeout: 5000 }], {
      agent: () => Effect.never,
      virtualTime: true
    })
    const ended = start()
    await until(() => requests.length > 0)
    await advance(4000)
    requests[0].report("still here")
    await advance(4000)
    expect((await view()).status).toBe("running")
    await advance(1000)
    expect((await ended).errors.a).toBe("The agent was silent for 5000 ms: still here")
  })
})

describe("an agent that is a shell command", () => {
  it("reads the prompt as data, and its settings from the environment", async () => {
    const prompt = `$(touch hit) ${"é'\"".repeat(100_000)}`
    const { outputs } = await run([{ id: "a", prompt: "$ARGUMENTS", model: "m" }], prompt, {
      agent: 'echo "$AGENT_SETTINGS$AGENT_OUTPUT_FORMAT"; cat /dev/stdin'
    })
    expect(outputs.a === `{"model":"m"}\n${prompt}`).toBe(true)
  })

  it.each([
    ["exit 75", "paused"],
    ["echo rate limit exceeded >&2; exit 1", "failed"]
  ])("classes `%s` by its exit code alone", async (agent, status) => {
    expect((await run([{ id: "a", prompt: "go" }], undefined, { agent })).status).toBe(status)
  })
})

describe("retry", () => {
  /** The delays that the run waited out before it ended. */
  const delays = async (node, errorClass?) => {
    const { start, resume, advance } = project([{ id: "a", ...node }], {
      agent: () => new AgentError({ message: "No", class: errorClass }),
      virtualTime: true
    })
    const waited = []
    for (let run = await start(), now = 0; run.status === "paused"; run = await resume()) {
      waited.push(run.dueAt - now)
      await advance(run.dueAt - now)
      now = run.dueAt
    }
    return waited
  }
  const all = { max_attempts: 3, delay_ms: 1000, on_error: "all" }

  it.each([
    [{ prompt: "go" }, "transient", [3000, 6000]],
    [{ prompt: "go" }, undefined, []],
    [{ prompt: "go", retry: { max_attempts: 1 } }, "transient", [3000]],
    [{ prompt: "go", retry: all }, undefined, [1000, 2000, 4000]],
    [{ prompt: "go", retry: all }, "permanent", []],
    [{ prompt: "$INPUTS.none", retry: all }, undefined, []],
    [{ bash: "exit 1" }, undefined, []],
    [{ bash: "exit 1", retry: { max_attempts: 2 } }, undefined, []],
    [{ bash: "[ $STEP_ATTEMPT = 3 ]", retry: all }, undefined, [1000, 2000]]
  ])("of %j after a %s error waits %j", async (node, errorClass, expected) => {
    expect(await delays(node, errorClass)).toEqual(expected)
  })

  it("does not count as a resume for `always_run`", async () => {
    const { start, resume, advance, lines } = project(
      [
        { id: "a", bash: "echo a >> ran", always_run: true },
        { id: "b", bash: "[ $STEP_ATTEMPT = 2 ]", retry: all, depends_on: ["a"] }
      ],
      { virtualTime: true }
    )
    await start()
    await advance(1000)
    expect([(await resume()).status, lines("ran")]).toEqual(["completed", ["a"]])
  })
})

it("gives the run's error the reason for an agent's", async () => {
  const agent = () => new AgentError({ message: "No reply", cause: new Error("socket hang up") })
  const { error } = await run([{ id: "a", prompt: "Hi" }], undefined, { agent })
  expect(error).toMatchObject({ message: 'Node "a" failed: No reply', cause: { message: "socket hang up" } })
})

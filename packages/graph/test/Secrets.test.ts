import { SqliteStore } from "@runfold/adapter-sqlite"
import { Replay } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs"
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest"
import { AgentError } from "../src/index.ts"
import { project } from "./Harness.ts"

const TOKEN = "tok_9f8e7d6c5b4a39281706"
const STORED = /^<secret:DEPLOY_TOKEN:[0-9a-f]+>$/

beforeEach(() => void vi.stubEnv("DEPLOY_TOKEN", TOKEN))
afterEach(() => void vi.unstubAllEnvs())

const stored = (files, options?) => {
  const made = project(files, { ...options, store: (root) => SqliteStore.layer({ filename: `${root}/runs.db` }) })
  /** The raw bytes of the store, its WAL, the runs' folders and an export, by name. */
  const everything = async () => {
    const names = readdirSync(made.root, { recursive: true }).filter(
      (name) => /^(runs\.db|\.runfold\/runs\/)/.test(name) && statSync(made.path(name)).isFile()
    )
    expect(names).toContain("runs.db-wal")
    const lines = await made.call(Effect.flatMap(Replay, (replay) => Stream.runCollect(replay.export("run"))))
    return [...names.map((name) => [name, readFileSync(made.path(name), "utf8")]), ["export", [...lines].join("")]]
  }
  const leaks = async (secret = TOKEN.slice(0, 12)) =>
    (await everything()).filter(([, bytes]) => bytes.includes(secret)).map(([name]) => name)
  const transcript = async () => readFileSync((await made.view()).transcriptPath, "utf8")
  return { ...made, leaks, transcript, read: (name) => readFileSync(made.path(name), "utf8") }
}

const source = { id: "a", bash: 'echo "$DEPLOY_TOKEN"' }

describe("the value of a variable named like a secret", () => {
  it("is in no store, transcript, export or error of a node that traces itself", async () => {
    const { start, leaks, transcript } = stored([
      { id: "a", bash: 'set -x; echo --token "$DEPLOY_TOKEN"', output_type: "text" },
      { id: "b", bash: 'set -x; false --token "$DEPLOY_TOKEN"' }
    ])
    const { errors } = await start()
    expect([errors.b, await leaks()]).toEqual(["bash exited with code 1: + false --token ***", []])
    expect(await transcript()).toContain("[a] + echo --token <secret:DEPLOY_TOKEN>\n")
  })

  it.each(['echo "abc$DEPLOY_TOKEN"', 'printf "u:$DEPLOY_TOKEN"', 'echo "user$DEPLOY_TOKEN"'])(
    "cannot be read from the base64 of %s, which a later node still gets",
    async (print) => {
      const { start, transcript, read } = stored([
        { id: "a", bash: `${print} | base64 | tee written` },
        { id: "b", bash: "echo $a.output > got", depends_on: ["a"] }
      ])
      const { outputs } = await start()
      for (const text of [outputs.a, await transcript()]) expect(text).not.toContain(read("written").slice(8, 24))
      expect(read("got")).toBe(read("written"))
    }
  )

  it("is masked when colours split it", async () => {
    const { start, transcript, read } = stored([
      { id: "a", bash: 'echo "key $DEPLOY_TOKEN" | grep --color=always tok_' },
      { id: "b", bash: "echo $a.output > got", depends_on: ["a"] }
    ])
    const { outputs } = await start()
    for (const text of [outputs.a, await transcript()]) expect(text).not.toContain(TOKEN.slice(4))
    expect(read("got")).toBe(`key ${TOKEN}\n`)
  })

  it("is masked when it comes in two writes, with other output between them", async () => {
    const bash = `printf 'out %s' "\${DEPLOY_TOKEN:0:14}"; printf 'err %s' "\${DEPLOY_TOKEN:0:15}" >&2
until [ "$(grep -c 'out \\|err ' "$ARTIFACTS_DIR/../transcript.log")" -gt 0 ]; do sleep 0.02; done
echo "\${DEPLOY_TOKEN:14}"; printf '%s tok' "\${DEPLOY_TOKEN:15}" >&2; exit 1`
    const { start, leaks } = stored([{ id: "a", bash }])
    expect([(await start()).errors.a, await leaks()]).toEqual([
      "bash exited with code 1:\nout <secret:DEPLOY_TOKEN>\nerr <secret:DEPLOY_TOKEN> tok",
      []
    ])
  })

  it("is masked wherever an agent's reports cut it, and in its reply and its errors", async () => {
    const agent = ({ nodeId, report }) => {
      if (nodeId === "fails") return new AgentError({ message: `Bad ${TOKEN}` })
      if (nodeId === "throws") throw new Error(`Bad ${TOKEN}`)
      for (const character of `${TOKEN} ${TOKEN}${TOKEN} tok`) report(character)
      return TOKEN
    }
    const { start, leaks, transcript } = stored(
      ["a", "fails", "throws"].map((id) => ({ id, prompt: "Go" })),
      { agent }
    )
    const { outputs, errors } = await start()
    const mask = "<secret:DEPLOY_TOKEN>"
    expect([outputs.a, errors.fails, errors.throws]).toEqual([
      expect.stringMatching(STORED),
      `Bad ${mask}`,
      `Bad ${mask}`
    ])
    expect([await transcript(), await leaks()]).toEqual([`[a] ${mask} ${mask}${mask} tok\n`, []])
  })

  it("is masked when an agent adds the variable itself", async () => {
    const exec = { program: "bash", args: ["-c", "echo $MODEL_API_KEY"], env: { MODEL_API_KEY: "sk-0123456789" } }
    const agent = (request) => Effect.map(request.exec(exec), ({ stdout }) => stdout)
    const { start, leaks } = stored([{ id: "a", prompt: "Go" }], { agent })
    expect([(await start()).status, await leaks("sk-0123456789")]).toEqual(["completed", []])
  })

  it("leaves no part where a message is cut short", async () => {
    const { start, leaks } = stored([
      { id: "a", bash: 'printf "%045d%s" 0 "$DEPLOY_TOKEN"' },
      { id: "b", bash: "echo $a.output.field", depends_on: ["a"] },
      { id: "c", bash: 'printf "%s%01985d" "$DEPLOY_TOKEN" 0 >&2; exit 1' }
    ])
    expect((await start()).errors.b).toContain("not a JSON object")
    expect([await leaks(), await leaks(TOKEN.slice(-12))]).toEqual([[], []])
  })

  it("is not in a gate's question, a reason to skip or a reason to cancel", async () => {
    const { start, answer, leaks } = stored([
      source,
      { id: "skipped", bash: ":", when: "$a.output > 1", depends_on: ["a"] },
      { id: "gate", approval: { message: "Use $a.output?" }, depends_on: ["a"] },
      { id: "stop", cancel: "Not $a.output", depends_on: ["gate"] }
    ])
    await start()
    expect([(await answer("approve")).status, await leaks()]).toEqual(["cancelled", []])
  })

  it.each([
    ["DB_PASSWORD", `it's "a" \\ w0rdle`, "w0rdle"],
    ["SIGNING_KEY", "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\n-----END KEY-----\n", "MIIEvQIBADANBgkqhkiG9w0B"],
    ["DATABASE_URL", "postgres://app:c0rrect-h0rse@db/app", "c0rrect-h0rse"],
    ["PGPASSWORD", "hunter2", "hunter2"],
    ["npm_config__authToken", "12345678901234567890", "1234567890123456"]
  ])("is masked as a shell and JSON quote it, and read back exactly: %s", async (name, value, part) => {
    vi.stubEnv(name, value)
    const json = `"${process.execPath}" -p 'JSON.stringify({ v: process.env.${name} })'`
    const { start, leaks, read } = stored([
      { id: "raw", bash: `set -x; printf '%s\\n' "$${name}"` },
      { id: "json", bash: json },
      { id: "b", bash: "printf '%s|%s' $raw.output $json.output.v > got", depends_on: ["raw", "json"] }
    ])
    expect([(await start()).status, read("got"), await leaks(part)]).toEqual(["completed", `${value}|${value}`, []])
  })

  it("is left inside a longer word if it is a short word itself", async () => {
    vi.stubEnv("DB_PASSWORD", "test")
    const { output } = await stored([{ id: "a", bash: "echo latest test" }]).start()
    expect(output).toMatch(/^latest <secret:DB_PASSWORD:\w+>$/)
  })

  it("is told by the variable's name, and is no mere switch", async () => {
    const plain = { MAX_TOKENS: "100000", TOKEN_FILE: "/run/token", GIT_AUTHOR_NAME: "Somebody", USE_AUTH: "true" }
    for (const [name, value] of Object.entries(plain)) vi.stubEnv(name, value)
    const bash = `echo ${Object.keys(plain).map((name) => `$${name}`)}`
    expect((await stored([{ id: "a", bash }]).start()).output).toBe(Object.values(plain).join())
  })
})

describe("a later node", () => {
  const copy = (file, text = "$a.output") => `printf %s ${text} > ${file}`
  const READERS = {
    "main.yaml": [
      source,
      { id: "list", bash: `echo "[\\"$DEPLOY_TOKEN\\"]"` },
      { id: "gate", approval: { message: "Use $a.output?" }, depends_on: ["a", "list"] },
      ...[
        { id: "bash", bash: copy("bash") },
        { id: "script", runtime: "uv", with: { token: "$a.output" }, script: copy("script", "$INPUTS_TOKEN") },
        { id: "agent", prompt: "$a.output" },
        { id: "when", bash: copy("when", "$DEPLOY_TOKEN"), when: "$a.output != ''" },
        {
          id: "until",
          loop_group: { max_iterations: 1, nodes: [{ id: "b", bash: ":" }], until_bash: copy("until") }
        },
        { id: "sub", workflow: "child", with: { token: "$a.output", file: "sub" } },
        {
          id: "fan",
          workflow: "child",
          with: { file: "fan" },
          fan_out: { items: "$list.output", as: "token", join: "all_success" }
        }
      ].map((node) => ({ ...node, depends_on: ["gate"] })),
      { id: "back", bash: copy("back", "$sub.output"), depends_on: ["sub"] }
    ],
    "child.yaml": [{ id: "a", bash: `${copy("$INPUTS.file", "$INPUTS.token")}; echo $INPUTS_TOKEN` }]
  }
  const FILES = ["bash", "script", "agent", "when", "until", "sub", "fan", "back"]

  const atGate = async () => {
    const made = stored(READERS, { agent: "tee agent" })
    // Stands in for uv: it takes the script on stdin too.
    made.write("bin/uv", "#!/bin/sh\nexec sh\n")
    chmodSync(made.path("bin/uv"), 0o755)
    vi.stubEnv("PATH", `${made.path("bin")}:${process.env.PATH}`)
    expect((await made.start()).outputs.a).toMatch(STORED)
    return made
  }

  it("of any kind gets the exact text, also in and from a sub-run", async () => {
    const { answer, read, leaks } = await atGate()
    const { status, error } = await answer("approve")
    expect([status, error, await leaks()]).toEqual(["completed", undefined, []])
    expect(FILES.map(read)).toEqual(FILES.map(() => TOKEN))
  })

  it.each([
    [undefined, "is not set"],
    ["tok_another_value", "has another value"]
  ])("fails naming the variable if it is %s, and goes on once it is back", async (value, why) => {
    const { answer, resume, has, read, leaks } = await atGate()
    vi.stubEnv("DEPLOY_TOKEN", value)
    const { errors } = await answer("approve")
    for (const id of ["bash", "script", "agent", "when", "until", "sub", "fan"]) {
      expect(errors[id], id).toMatch(new RegExp(`DEPLOY_TOKEN.* ${why}`))
    }
    expect(FILES.filter(has)).toEqual([])
    vi.stubEnv("DEPLOY_TOKEN", TOKEN)
    expect([(await resume()).status, FILES.map(read), await leaks()]).toEqual(["completed", FILES.map(() => TOKEN), []])
  })

  it("gets a secret that is a number in JSON, in a field and as an item", async () => {
    vi.stubEnv("PIN_SECRET", "918273645")
    const { start, read, leaks } = stored({
      "main.yaml": [
        { id: "a", bash: `echo "{\\"pins\\": [$PIN_SECRET]}"` },
        { id: "b", workflow: "child", fan_out: { items: "$a.output.pins" }, depends_on: ["a"] }
      ],
      "child.yaml": [{ id: "a", bash: copy("got", "$ARGUMENTS") }]
    })
    await start()
    expect([read("got"), await leaks("918273645")]).toEqual(["918273645", []])
  })

  it("gets a secret that is a long number in an agent's structured reply, and the other numbers as written", async () => {
    const pin = "91827364554637281909"
    vi.stubEnv("PIN_SECRET", pin)
    const output_format = { type: "object", properties: { pin: { type: "number" }, version: { type: "number" } } }
    const { start, read, leaks } = stored(
      [
        { id: "a", prompt: "Go", output_format },
        { id: "b", bash: copy("got", '"$a.output.pin $a.output.version"'), depends_on: ["a"] }
      ],
      { agent: () => `{ "pin": ${pin}, "version": 1.10 }` }
    )
    await start()
    expect([read("got"), await leaks(pin.slice(0, 14))]).toEqual([`${pin} 1.10`, []])
  })

  it("gets a secret that a process without the variable took out of JSON", async () => {
    const password = 'a "quoted" password'
    vi.stubEnv("DB_PASSWORD", password)
    const { start, answer, resume, read } = stored({
      "main.yaml": [
        { id: "a", bash: `"${process.execPath}" -p 'JSON.stringify({ v: process.env.DB_PASSWORD })'` },
        { id: "gate", approval: { message: "Go?" }, depends_on: ["a"] },
        { id: "b", workflow: "child", input: "$a.output.v", depends_on: ["gate"] }
      ],
      "child.yaml": [{ id: "a", bash: copy("got", '"$ARGUMENTS"') }]
    })
    await start()
    vi.stubEnv("DB_PASSWORD", undefined)
    expect((await answer("approve")).errors.b).toContain("DB_PASSWORD")
    vi.stubEnv("DB_PASSWORD", password)
    expect([(await resume()).status, read("got")]).toEqual(["completed", password])
  })

  it("takes another run's placeholder as plain text, and has a digest of its own", async () => {
    const { output: placeholder } = await stored([source]).start()
    const { start, read } = stored([source, { id: "b", bash: copy("got", '"$ARGUMENTS"') }])
    const { outputs } = await start(placeholder)
    expect(read("got")).toBe(placeholder)
    expect(outputs.a.slice(-12)).not.toBe(placeholder.slice(-12))
  })

  it("in a fork gets it too", async () => {
    const { start, control, resume, write, read, view } = stored([
      source,
      { id: "b", bash: `[ -e go ] && ${copy("got")}`, depends_on: ["a"] }
    ])
    const { position } = await start()
    await control((each) => each.fork("run", { at: position, runId: "fork" }))
    write("go")
    await resume("fork")
    expect([(await view("fork")).status, read("got")]).toEqual(["completed", TOKEN])
  })

  it("needs no variable to be replayed", async () => {
    const { answer, replay } = await atGate()
    await answer("approve")
    vi.stubEnv("DEPLOY_TOKEN", undefined)
    expect((await replay()).divergence).toBeUndefined()
  })
})

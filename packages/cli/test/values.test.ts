/** What the command does with the values that it is given, and with those that it shows. */
import * as Either from "effect/Either"
import { randomBytes } from "node:crypto"
import { describe, expect, it } from "vitest"
import { parseJson } from "../src/JsonInput.ts"
import { SECRET } from "./fixtures/billing.ts"
import { app } from "./support/binary.ts"
import { graph, project } from "./support/project.ts"

const BIG = "1234567890123456789"
const withApp = (env = {}) => project({}, { env: { RUNFOLD_MODULE: app, ...env } })

describe("numbers", () => {
  it("reach a graph as they were typed", async () => {
    const here = project({ "a.yaml": graph("a", [{ id: "a", bash: "echo $INPUTS.account $INPUTS_VERSION" }]) })
    const { output } = await here.json("run", "a.yaml", "--input", `{"account": ${BIG}, "version": 1.10}`)
    expect(output).toBe(`${BIG} 1.10`)
  })

  it("are refused for other workflows if JavaScript would change them", async () => {
    const here = withApp()
    const refusal = { code: 2, stderr: expect.stringContaining(`${BIG}, which JavaScript would change`) }
    expect(await here.runfold("run", "charge", "--id", "r", "--input", `{"id": ${BIG}}`)).toMatchObject(refusal)
    await here.runfold("run", "charge", "--id", "r")
    expect(await here.runfold("signal", "r", "go", `[${BIG}]`)).toMatchObject(refusal)
    expect(await here.eventsOf("r", "SignalReceived")).toEqual([])
  })

  it.each(["9007199254740993", "1152921504606846976", `${BIG}.0`, "1e999", "1e-999", "1.000000000000000001"])(
    "%s would change",
    (text) => expect(Either.isLeft(parseJson("It", text))).toBe(true)
  )

  it("are not looked for in text", () =>
    expect(Either.isRight(parseJson("It", JSON.stringify({ [BIG]: ["\\", `"${BIG}`, true, 1] })))).toBe(true))

  it.each(["9007199254740991", "1.10", "-0", "0.0", "6.02e23", "0.10000000000000001"])("%s would not", (text) =>
    expect(Either.getOrThrow(parseJson("It", text))).toBe(JSON.parse(text))
  )
})

describe("secrets", () => {
  const keyed = () => withApp({ RUNFOLD_SECRET_KEYS: randomBytes(32).toString("base64") })
  const login = (here, id, token = SECRET) =>
    here.runfold("run", "login", "--id", id, "--input", JSON.stringify({ token }))

  it("are shown as <redacted>, and never as clear text or ciphertext", async () => {
    const here = keyed()
    await login(here, "a")
    await login(here, "b", `${SECRET}2`)
    await here.runfold("signal", "a", "go", "1")
    const commands = ["resume a", "show a", "show a --step open", "history a", "watch a", "diff a b"]
    for (const command of commands.flatMap((each) => [each, `${each} --json`])) {
      const { stdout, stderr } = await here.runfold(...command.split(" "))
      expect(stdout, command).toContain("<redacted>")
      expect(stdout + stderr, command).not.toContain(SECRET)
      expect(stdout, command).not.toMatch(/"v": ?"[\w-]+\.[\w+/-]{20}/)
    }
    expect((await here.runfold("history", "a", "--json")).stdout).toContain("not a secret")
  })

  it("in a signal are sealed if its wait says so, or if it comes early with --secret", async () => {
    const here = keyed()
    const payload = JSON.stringify({ token: SECRET })
    await here.runfold("run", "renew", "--id", "waiting")
    await here.runfold("signal", "waiting", "token", payload)
    await here.runfold("run", "renew", "--id", "early", "--detach")
    await here.runfold("signal", "early", "token", payload, "--secret")
    for (const runId of ["waiting", "early"]) {
      expect((await here.json("resume", runId)).output).toBe(SECRET.length)
      expect((await here.runfold("export", runId)).stdout).toMatch(/"SignalReceived".*"Redacted"/)
    }
  })

  it("do not keep a command without the key from listing, showing, cancelling and purging", async () => {
    const here = keyed()
    await login(here, "a")
    const keyless = (line) => here.shell(`unset RUNFOLD_SECRET_KEYS; runfold ${line}`)
    expect((await keyless("list")).stdout).toMatch(/a +login +paused/)
    expect((await keyless("show a")).stdout).toContain('{"token":"<redacted>"}')
    expect(await keyless("cancel a")).toMatchObject({ code: 0, stdout: expect.stringContaining("asked to stop") })
    expect(await keyless("resume a")).toMatchObject({ code: 2, stderr: expect.stringContaining("RUNFOLD_SECRET_KEYS") })
    expect((await here.json("resume", "a")).status).toBe("cancelled")
    expect((await keyless("purge a")).stdout).toBe("Purged run a.\n")
    expect(await keyless(`run login --input '{"token":"x"}'`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("openssl rand")
    })
  })
})

describe("a failed run", () => {
  it("shows the chain of reasons", async () => {
    const here = withApp()
    const chain = /sync failed\s+Caused by TypeError: fetch failed\s+Caused by Error: connect ECONNREFUSED \\u001b/
    const followed = await here.runfold("run", "sync", "--id", "r")
    expect(followed.stderr).toMatch(chain)
    expect(followed.stdout).toMatch(/failed +pull .*sync failed: fetch failed: connect ECONNREFUSED/)
    expect((await here.runfold("show", "r")).stdout).toMatch(chain)
    expect((await here.runfold("show", "r", "--step", "pull")).stdout).toMatch(chain)
    expect((await here.runfold("history", "r")).stdout).toContain("ECONNREFUSED")
  })

  it("can be terminated, and then stays so", async () => {
    const here = withApp()
    await here.runfold("run", "sync", "--id", "r")
    expect((await here.runfold("cancel", "r")).stdout).toContain("runfold terminate r")
    expect((await here.runfold("terminate", "r")).stdout).toBe("Run r is terminated.\n")
    expect((await here.runfold("resume", "r")).code).toBe(4)
  })
})

describe("a cancelled fork", () => {
  const forked = async (...flags) => {
    const here = withApp()
    await here.runfold("run", "charge", "--id", "r")
    await here.runfold("fork", "r", "--at", String((await here.history("r")).length), "--id", "f", ...flags)
    await here.runfold("resume", "f")
    return { here, cancel: await here.runfold("cancel", "f") }
  }

  it("names the copied steps that it has not undone", async () => {
    const { here, cancel } = await forked()
    for (const { stdout } of [cancel, await here.runfold("show", "f"), await here.runfold("watch", "f")]) {
      expect(stdout).toContain("Not undone\n  pay: it was copied from another run")
    }
    expect((await here.json("resume", "f")).notUndone).toEqual(["pay"])
  })

  it("undoes them with --take-over", async () => {
    const { here, cancel } = await forked("--take-over")
    expect(cancel.stdout).toBe("Run f is cancelled.\n")
    expect((await here.json("show", "f")).steps).toContainEqual(
      expect.objectContaining({ stepId: "pay#compensate", status: "completed" })
    )
  })
})

/** The command says what happened, and nothing else. */
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { fieldFirst } from "../src/views/Errors.ts"
import { undoingOf } from "../src/views/Undoing.ts"
import { app, changedApp } from "./support/binary.ts"
import { graph, holdAt, project } from "./support/project.ts"

it("prints a failed node's last lines, shows all that it printed, and says what an evict forgets", async () => {
  const here = project(
    {
      "a.yaml": graph("a", [
        { id: "build", bash: "echo 42" },
        { id: "test", bash: "seq 20000; echo $API_TOKEN FAIL cart.test.ts; exit 1", depends_on: ["build"] }
      ])
    },
    { env: { API_TOKEN: "tok_0123456789" } }
  )
  const last = "<secret:API_TOKEN> FAIL cart.test.ts"
  const { stdout, stderr } = await here.runfold("run", "a.yaml", "--id", "r")
  expect(stdout).toContain(`bash exited with code 1: … ${last}`)
  expect(stderr).toMatch(new RegExp(`code 1:\n\\[earlier output is cut]\n19982\n[^]*\n${last}\n`))
  expect((await here.runfold("show", "r", "--step", "test")).stdout).toMatch(
    new RegExp(`Printed\n  \\[the first \\d+ bytes are cut; all is in .*\\.log]\n  \\d{5}\n[^]*  16000\n[^]*${last}`)
  )
  expect((await here.runfold("show", "r", "--step", "build")).stdout).toMatch(/Output \(text\)\n {2}42\n$/)

  expect((await here.runfold("evict", "r", "build", "--dry-run")).stdout).toBe(
    "This would forget 2 of the 2 steps of run r, and run them again:\n  build\n  test\n"
  )
  expect((await here.json("show", "r")).epoch).toBe(1)
  expect((await here.runfold("evict", "r", "test")).stderr).toContain("Evicting forgets 1 of the 2 steps of run r.")
})

it("counts the failed children of a fan-out that completed, and names their items", async () => {
  const fan = { id: "each", workflow: "child", fan_out: { items: '["a","b","c"]', join: "all_done" } }
  const here = project({
    "child.yaml": graph("child", [{ id: "n", bash: 'test "$ARGUMENTS" = a' }]),
    "a.yaml": graph("a", [fan])
  })
  expect((await here.runfold("run", "a.yaml", "--id", "r")).stdout).toMatch(/completed each .* 2 of 3 failed/)
  expect((await here.runfold("show", "r")).stdout).toMatch(
    /each +completed .* 2 of 3 failed[^]*each\/1 \("b"\) +failed/
  )
})

it("does not call a run compensated whose child could not undo a step", async () => {
  const here = project({}, { env: { RUNFOLD_MODULE: app } })
  const left = /Not undone\n {2}pay of run \S+: its compensation failed: The bank is closed/
  expect((await here.runfold("run", "trip", "--id", "r")).stdout).toMatch(left)
  const { stdout } = await here.runfold("show", "r")
  expect(stdout).toMatch(left)
  expect(stdout).toMatch(/Status +failed, not all undone\n/)
})

it.each([
  ["running", "compensating"],
  ["terminated", "stopped while compensating"],
  ["cancelled", "compensated"]
])("calls a %s run that has begun to undo its steps %s", (status, words) =>
  expect(undoingOf({ compensated: true, status }, [])).toBe(words)
)

it("says that a run's owner has died", async () => {
  const here = project({ "a.yaml": graph("a", [{ id: "a", bash: holdAt("a") }]) })
  const running = here.start("run", "a.yaml", "--id", "r")
  await here.reached("a")
  expect((await here.runfold("show", "r")).stdout).not.toContain(", which")
  running.kill("SIGKILL")
  await running.done
  expect((await here.runfold("show", "r")).stdout).toMatch(/Owner .*, which has died/)
})

it("does not ask for a signal that has been sent", async () => {
  const here = project({}, { env: { RUNFOLD_MODULE: app } })
  await here.runfold("run", "charge", "--id", "r")
  await here.runfold("signal", "r", "go", "1")
  const { stdout } = await here.runfold("watch", "r", "--no-follow")
  expect(stdout).toContain("wait has its answer, which the run has not taken yet")
  expect(stdout).not.toContain("Send it with")
})

it("shows a run's generation, patches and state, and leaves it blocked by a bad deploy until the rollback", async () => {
  const here = project({}, { env: { RUNFOLD_MODULE: app } })
  expect((await here.runfold("run", "subscription", "--id", "r", "--input", "1")).stdout).toMatch(
    /continued .* generation 3/
  )
  await here.runfold("signal", "r", "renewal")
  expect(await here.runfold("resume", "r", "--module", changedApp)).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/Run r is blocked until its code fits its history:\n.*"bill"/)
  })
  expect((await here.runfold("list")).stdout).toContain("paused (blocked)")
  expect((await here.runfold("show", "r")).stdout).toMatch(
    /Generation +3\nPatches +vat\nFeeds +receipts\n[^]*"month 3"[^]*Blocked\n.*"bill"[^]*States\n {2}plan +\{"month":3\}/
  )
  expect((await here.runfold("resume", "r")).code).toBe(0)
})

it("puts the field and the reason of a refusal first", () => {
  const Order = Schema.Struct({ id: Schema.String, lines: Schema.Array(Schema.Struct({ n: Schema.Int })) })
  const refusal = (value) => fieldFirst(Schema.decodeUnknownEither(Order, { errors: "all" })(value).left.message)
  expect(refusal({ lines: [{ n: 1 }, { n: 1.5 }] })).toBe("id: is missing\nlines.1.n: Expected an integer, actual 1.5")
  expect(fieldFirst("No tree")).toBe("No tree")
})

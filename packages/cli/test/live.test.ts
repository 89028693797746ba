/** The commands for feeds, states and signals that wait. */
import { expect, it } from "vitest"
import { app } from "./support/binary.ts"
import { project } from "./support/project.ts"

it("waits for a signal's effect, and prints the feed and the state", async () => {
  const here = project(
    {},
    { env: { RUNFOLD_MODULE: app, RUNFOLD_SECRET_KEYS: Buffer.alloc(32, 1).toString("base64") } }
  )
  await here.runfold("run", "chat", "--id", "r", "--detach")
  const following = here.start("feed", "r", "tokens")
  here.start("worker", "--poll-interval", "20ms")
  expect(await here.runfold("signal", "r", "question", "1", "--wait")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Expected string")
  })
  expect((await here.runfold("signal", "r", "question", '"\\u001b[2Jwhy"', "--wait")).stdout).toMatch(/has reacted/)

  const [state, missing, all] = await Promise.all([
    here.json("state", "r", "status"),
    here.runfold("state", "r", "status", "--at", "2"),
    here.runfold("feed", "r", "--json")
  ])
  expect(state).toEqual({ answered: 1 })
  expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining('no state "status" by event 2') })
  expect(await following.done).toMatchObject({
    code: 0,
    stdout: "You asked \n[step answer runs again: what it had emitted is void]\nYou asked \\u001b[2Jwhy\n"
  })
  const { cursor } = JSON.parse(all.stdout.trim().split("\n").at(-2))
  expect((await here.runfold("feed", "r", "--after", cursor)).stdout).toBe(
    '[usage, step answer]\n{"key":"<redacted>"}\n'
  )
})

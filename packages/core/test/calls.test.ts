import { Effect, Exit, Fiber, Scope } from "effect"
import { describe, expect, it } from "vitest"
import { asEffect, interrupted, untilClosed } from "../src/store/Calls.ts"
import { Jobs } from "../src/store/Jobs.ts"

/** A call that answers only when the test says so, even once it has been stopped. */
const manual = () => {
  const call = (done) => {
    call.answer = done
    return () => (call.stopped = true)
  }
  return call
}

const once = (call) => (job) => job.call(call, (exit) => job.finish(exit))

describe("jobs", () => {
  it("go one at a time, and one that is stopped while it waits never starts", () => {
    const jobs = new Jobs()
    const calls = [manual(), manual(), manual()]
    const exits = []
    const stops = calls.map((call, index) => jobs.add(once(call), (exit) => (exits[index] = exit)))
    stops[1]()
    expect(calls.map(({ answer }) => answer !== undefined)).toEqual([true, false, false])
    calls[0].answer(Exit.succeed("first"))
    calls[2].answer(Exit.succeed("third"))
    expect(exits).toEqual([Exit.succeed("first"), interrupted, Exit.succeed("third")])
    expect(calls[1].answer).toBeUndefined()
  })

  it("keep their place when stopped, until their call has answered, and then make no other", () => {
    const jobs = new Jobs()
    const [first, second, other] = [manual(), manual(), manual()]
    const exits = []
    const stop = jobs.add(
      (job) => job.call(first, () => once(second)(job)),
      (exit) => exits.push(exit)
    )
    jobs.add(once(other), () => {})
    stop()
    expect([first.stopped, other.answer, exits]).toEqual([true, undefined, []])
    first.answer(Exit.void)
    expect([second.answer, exits]).toEqual([undefined, [interrupted]])
    expect(other.answer).toBeDefined()
  })

  it("stop the call that is under way, and not an earlier one that answered at once", () => {
    const later = manual()
    const atOnce = (done) => {
      done(Exit.void)
      return () => {}
    }
    new Jobs().add(
      (job) => job.call(atOnce, () => once(later)(job)),
      () => {}
    )()
    expect(later.stopped).toBe(true)
  })

  it("end in a defect when they throw, and leave the log to the next", () => {
    const jobs = new Jobs()
    const [call, next] = [manual(), manual()]
    const exits = []
    jobs.add(
      (job) => job.call(call, () => JSON.parse("{")),
      (exit) => exits.push(exit)
    )
    jobs.add(once(next), () => {})
    call.answer(Exit.void)
    expect(exits).toMatchObject([{ cause: { _tag: "Die", defect: { name: "SyntaxError" } } }])
    expect(next.answer).toBeDefined()
  })
})

it("an interruption stops a call and waits for its answer", async () => {
  const call = manual()
  const fiber = Effect.runFork(asEffect(call))
  Effect.runFork(Fiber.interrupt(fiber))
  await expect.poll(() => call.stopped).toBe(true)
  expect(fiber.unsafePoll()).toBeNull()
  call.answer(Exit.succeed("too late"))
  expect(Exit.isInterrupted(await Effect.runPromise(fiber.await))).toBe(true)
})

it("nothing is started in a scope that has closed", () => {
  let started = false
  const scope = Effect.runSync(Effect.tap(Scope.make(), (made) => Scope.close(made, Exit.void)))
  const start = () => {
    started = true
    return () => {}
  }
  Effect.runSync(Scope.extend(untilClosed(start), scope))
  expect(started).toBe(false)
})

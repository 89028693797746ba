/** Workflows that kill, block or fill the process that executes them. */
import { Signal, Step, Workflow } from "@runfold/core"
import { Effect, Schema } from "effect"

export const LEASE_MS = 400
export const Go = Signal.make("go", Schema.String)

const workflow = (name, run) => Workflow.make({ name, version: "1", run })

let isDoomed = false
const poison = Effect.sync(() => (isDoomed = true)).pipe(
  Effect.zipRight(Effect.sleep(30)),
  Effect.map(() => process.kill(process.pid, "SIGKILL"))
)
/** Slower than the poison, however loaded the machine is. */
const slow = Effect.flatMap(Effect.sleep(60), () => (isDoomed ? Effect.never : Effect.void))

const Job = workflow("job", (name) => Step.run("work", name === "poison" ? poison : slow))

const Parent = workflow("parent", (names) =>
  Effect.forEach(names, (name) => Effect.ignore(Step.child(name, Job, name)), { concurrency: "unbounded" })
)

const block = Effect.sync(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2 * LEASE_MS))
const Blocking = workflow("blocking", () => Step.run("block", block))

const Waiting = workflow("waiting", () => Effect.map(Step.signal("wait", Go), (text) => text.length))

const Loop = workflow("loop", (count) =>
  Effect.gen(function* () {
    const result = Effect.sync(() => Buffer.alloc(1_000_000, "x").toString())
    yield* Step.run("reserve", Effect.void, { compensate: () => Effect.void })
    for (let n = 0; n < count; n++) yield* Step.run(`load-${n}`, result)
    yield* Step.signal("wait", Go)
  })
)

export const workflows = [Job, Parent, Blocking, Waiting, Loop]

/** The engine adds durability and changes nothing else: generated programs do the same with it and without it. */
import { Step, type WorkflowExecutionResult } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as FastCheck from "effect/FastCheck"
import assert from "node:assert/strict"
import { rule } from "../Cluster.ts"
import { Calls, outputOf, Refused, stopOf, workflow } from "../Fixtures.ts"

type Plan =
  | { readonly kind: "work"; readonly failures: number }
  | { readonly kind: "sleep" }
  | { readonly kind: "sequence" | "parallel" | "nested" | "child" | "recover"; readonly parts: ReadonlyArray<Plan> }

const ATTEMPTS = 3

const { plan } = FastCheck.letrec<{ plan: Plan }>((tie) => ({
  plan: FastCheck.oneof(
    { maxDepth: 4 },
    FastCheck.record({
      kind: FastCheck.constant("work" as const),
      failures: FastCheck.constantFrom(0, 0, 1, 2, ATTEMPTS)
    }),
    FastCheck.record({ kind: FastCheck.constant("sleep" as const) }),
    {
      weight: 3,
      arbitrary: FastCheck.record({
        kind: FastCheck.constantFrom(...(["sequence", "parallel", "nested", "child", "recover"] as const)),
        parts: FastCheck.array(tie("plan"), { minLength: 1, maxLength: 3 })
      })
    }
  )
}))

type Work = Effect.Effect<unknown, Refused>

/** The four things that a program does differently on the engine. */
interface Dialect {
  readonly retried: (name: string, body: Work) => Work
  readonly nested: (name: string, body: Work) => Work
  readonly child: (name: string, body: Work) => Work
  readonly sleep: (name: string) => Work
}

const plain: Dialect = {
  retried: (_, body) => Effect.retry(body, { times: ATTEMPTS - 1 }),
  nested: (_, body) => body,
  child: (_, body) => body,
  sleep: () => Effect.void
}

const durable: Dialect = {
  retried: (name, body) => Step.run(name, body, { error: Refused, retry: { attempts: ATTEMPTS, delay: "1 minute" } }),
  nested: (name, body) => Step.run(name, body, { error: Refused }),
  child: (name, body) =>
    Effect.catchTag(
      Step.child(
        name,
        workflow(name, () => body),
        null
      ),
      "ChildStopped",
      Effect.die
    ),
  sleep: (name) => Step.sleep(name, "1 hour")
}

const perform = (dialect: Dialect, calls: Calls, node: Plan, name: string): Work => {
  if (node.kind === "sleep") return Effect.as(dialect.sleep(name), "slept")
  if (node.kind === "work") {
    const work = Effect.flatMap(calls.note(name), () =>
      calls.count(name) > node.failures
        ? Effect.succeed([name, calls.count(name)])
        : Effect.fail(new Refused({ why: name }))
    )
    return dialect.retried(name, work)
  }
  const parts = node.parts.map((part, index) =>
    perform(dialect, calls, part, `${name}${node.kind === "parallel" ? "|" : "."}${index}`)
  )
  const recover = (work: Work) => Effect.catchAll(work, ({ why }) => Effect.succeed(`recovered from ${why}`))
  switch (node.kind) {
    case "sequence":
      return Effect.all(parts)
    case "recover":
      return recover(Effect.all(parts))
    // No branch fails, since how far its siblings had got would be a matter of timing.
    case "parallel":
      return Effect.all(parts.map(recover), { concurrency: "unbounded" })
    default:
      return dialect[node.kind](name, Effect.all(parts))
  }
}

/** For each side effect, those that it must be in order with: all but the ones in other branches of a `parallel`. */
const orderOf = ({ log }: Calls) => {
  const areConcurrent = (a: string, b: string) =>
    a[Array.from(a).findIndex((char, index) => char !== b[index]) - 1] === "|"
  return new Map(
    log.map((name, index) => [
      name,
      log
        .slice(0, index + 1)
        .filter((other) => !areConcurrent(name, other))
        .sort()
    ])
  )
}

export const sameAsPlainEffect = rule(
  "a workflow has the same outputs and side effects as a plain Effect",
  function* (cluster) {
    const { engine } = yield* cluster.start()
    for (const [index, sample] of FastCheck.sample(plan, { seed: 7, numRuns: 16 }).entries()) {
      const root: Plan = { kind: "sequence", parts: [{ kind: "work", failures: 0 }, sample] }
      const [expected, actual] = [new Calls(), new Calls()]
      const outcome = yield* Effect.either(perform(plain, expected, root, `p${index}`))
      let result: WorkflowExecutionResult = yield* engine.submit(
        workflow(`w${index}`, () => perform(durable, actual, root, `p${index}`)),
        null
      )
      for (let turns = 0; turns < 60 && "paused" in result; turns++) {
        yield* cluster.skip("1 hour")
        result = yield* engine.resume(result.workflowRunId)
      }
      if (Either.isRight(outcome)) assert.deepEqual(outputOf(result), outcome.right)
      else assert.equal((stopOf(result, "failed").failure as Refused).why, outcome.left.why)
      assert.deepEqual(orderOf(actual), orderOf(expected))
    }
  }
)

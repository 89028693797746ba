/** Random workflows: a plan is data, and one workflow interprets it. Bodies report to a witness outside the log. */
import { Signal, Step, Workflow } from "@runfold/core"
import { Effect, Schema } from "effect"
import { emitting, publish } from "./Live.ts"
import { quotaOf, randomQuota } from "./Quotas.ts"

export const Go = Signal.make("go")

export const CUSTOMERS = ["a", "b", "c"]

export const randomLabels = (dice, odds) => (dice.chance(odds) ? { customer: dice.pick(CUSTOMERS) } : undefined)

export const randomPlan = (dice, depth = 0, nested = false) => {
  const several = (inside = nested) =>
    Array.from({ length: 2 + dice.int(2) }, () => randomPlan(dice, depth + 1, inside))
  const leaves = ["step", "step", "step", "step", "sleep", "signal"]
  const branches = ["seq", "seq", "all", "race", "nest", "child", "child", "catch"]
  const kind = dice.pick(depth === 0 ? branches : depth >= 3 ? leaves : [...leaves, ...branches.slice(1)])
  switch (kind) {
    case "step":
      return {
        kind,
        ms: dice.pick([0, 0, 3, 40, 700]),
        bytes: dice.pick([0, 0, 0, 0, 1500, 6000]),
        failures: dice.pick([0, 0, 0, 0, 0, 1, 1, 9]),
        timeout: dice.chance(0.15) ? 300 : undefined,
        emits: dice.chance(0.3),
        atMostOnce: dice.chance(0.2),
        quota: randomQuota(dice, "step", 0.25),
        compensable: !nested && dice.chance(0.4)
      }
    case "sleep":
      return { kind, ms: dice.pick([1, 100, 1500]), labels: randomLabels(dice, 0.6) }
    case "signal":
      return { kind, timeout: dice.chance(0.4) ? 800 : undefined }
    case "nest":
      return { kind, parts: several(true), quota: randomQuota(dice, `nest-${depth}`, 0.25) }
    case "child":
      return {
        kind,
        plan: { kind: "seq", parts: several(false), next: dice.chance(0.15) ? randomPlan(dice, 3) : undefined },
        labels: randomLabels(dice, 0.3),
        compensable: !nested && dice.chance(0.3),
        quota: randomQuota(dice, `child-${depth}`, 0.25)
      }
    default:
      return { kind, parts: several() }
  }
}

/** Some go on with another plan, in a new generation that uses the same names for its steps. */
export const planWithGenerations = (dice) => ({
  ...randomPlan(dice),
  next: dice.chance(0.3) ? planWithGenerations(dice) : undefined
})

/** One step kills every process that enters it, beside slow and healthy siblings. */
export const poisonedPlan = (dice) => {
  const poison = { kind: "step", isPoison: true, failures: 0 }
  const children = [poison, ...Array(2).fill({ kind: "step", ms: 5000, failures: 0 })]
  return dice.chance(0.3) ? poison : { kind: "all", parts: children.map((plan) => ({ kind: "child", plan })) }
}

export const makeWorkflow = (witness, crash, counted) => {
  const compensation = (plan) =>
    plan.compensable && {
      compensate: (_, info) =>
        Effect.zipRight(
          Effect.sleep(5),
          Effect.sync(() => witness.undid(info))
        )
    }

  const step = (plan, name) => {
    const body = (info) =>
      Effect.suspend(() => {
        const token = witness.entered(info, plan)
        if (plan.isPoison) return Effect.zipRight(Effect.delay(Effect.sync(crash), 50), Effect.never)
        return Effect.zipRight(
          emitting(
            plan,
            token,
            plan.ms > 0 ? Effect.map(Effect.sleep(plan.ms), () => witness.slept(info, plan)) : Effect.void
          ),
          info.attempt <= plan.failures ? Effect.fail("planned") : Effect.succeed(token)
        )
      })
    const { timeout, atMostOnce } = plan
    const options = {
      error: Schema.String,
      timeout,
      atMostOnce,
      quota: quotaOf(plan.quota),
      retry: { attempts: 2, delay: 50 },
      ...compensation(plan)
    }
    return Effect.tap(
      Step.run(name, (info) => counted(info, plan, body(info)), options),
      (token) => witness.saw(token)
    )
  }

  const interpret = (plan, name) => {
    const parts = plan.parts?.map((part, index) => Effect.suspend(() => interpret(part, `${name}.${index}`)))
    switch (plan.kind) {
      case "step":
        return step(plan, name)
      case "sleep":
        return Effect.zipRight(plan.labels ? Step.label(plan.labels) : Effect.void, Step.sleep(name, plan.ms))
      case "signal":
        return plan.timeout
          ? Step.signal(name, Go, plan).pipe(
              Effect.tap((got) => got.value && publish(got.value)),
              Effect.map((got) => got._tag)
            )
          : Effect.tap(Step.signal(name, Go), publish)
      case "seq":
        return Effect.all(parts)
      case "all":
        return Effect.all(parts, { concurrency: "unbounded" })
      case "race":
        return Effect.raceAll(parts)
      case "catch":
        return Effect.orElse(parts[0], () => parts[1])
      case "nest":
        return Step.run(name, (info) => counted(info, plan, Effect.all(parts, { concurrency: 2 })), {
          error: Schema.String,
          quota: quotaOf(plan.quota)
        })
      case "child":
        return Step.child(name, workflow, plan.plan, {
          labels: plan.labels,
          ...compensation(plan),
          quota: quotaOf(plan.quota)
        })
    }
  }

  const workflow = Workflow.make({
    name: "plan",
    version: "1",
    error: Schema.String,
    run: (plan) => Effect.tap(interpret(plan, "n"), () => plan.next && Workflow.continueAsNew(workflow, plan.next))
  })
  return workflow
}

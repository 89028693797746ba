/** The list of runs, and actions on all the runs that its filter selects. */
import { type BulkAction, InvalidInput, RunControl, type RunCriteria, RunQuery } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Schema from "effect/Schema"
import { randomUUID } from "node:crypto"
import { STATUSES } from "../program/Options.ts"
import * as Text from "../terminal/Text.ts"
import type { BulkRequest } from "./Protocol.ts"
import { get, whole } from "./Routes.ts"
import { searchRuns } from "./Search.ts"
import { line } from "./views/BoundedText.ts"

const MAX_PLANS = 8
const MAX_NAMED = 5

const text = Schema.optional(Schema.String)
const filter = {
  status: Schema.optional(Schema.Literal(...STATUSES, "blocked")),
  workflow: text,
  id: text,
  top: text,
  label: Schema.optional(Schema.ArrayEnsure(Schema.String.pipe(Schema.pattern(/^[^=]+=./s)))),
  from: Schema.optional(whole(0)),
  before: Schema.optional(whole(0))
}

const criteriaOf = ({
  status,
  workflow,
  id,
  top,
  label,
  from,
  before
}: Schema.Struct.Type<typeof filter>): RunCriteria => ({
  ...(status === "blocked" ? { blocked: true } : { status }),
  workflow,
  idPrefix: id,
  parentRunId: top === undefined ? undefined : null,
  labels: label && Object.fromEntries(label.map((pair) => pair.split(/=(.*)/s, 2))),
  createdAfter: from,
  createdBefore: before
})

export const BulkSchema: Schema.Schema<BulkRequest> = Schema.Struct({
  _tag: Schema.Literal("Bulk"),
  plan: Schema.String,
  reason: Schema.Trim
})

interface Plan {
  readonly criteria: RunCriteria
  readonly action: BulkAction
  /** Those that were counted for the person, so that a run that has come since is left alone. */
  readonly only: ReadonlyArray<string>
}

const DONE: Record<BulkAction, (runs: string) => string> = {
  resume: (runs) => `Handed ${runs} to the workers`,
  cancel: (runs) => `Asked ${runs} to stop`,
  terminate: (runs) => `Terminated ${runs}`
}

export const makeRunList = Effect.gen(function* () {
  const [scope, query, control] = yield* Effect.all([Effect.scope, RunQuery, RunControl])
  const plans = new Map<string, Plan>()

  const runs = get("runs", Schema.Struct({ ...filter, part: text, after: text }), (asked) =>
    searchRuns(query, { ...criteriaOf(asked), after: asked.after }, asked.part)
  )

  const bulk = get(
    "bulk",
    Schema.Struct({ ...filter, action: Schema.Literal("resume", "cancel", "terminate") }),
    (asked) =>
      Effect.gen(function* () {
        const [plan, criteria] = [randomUUID(), criteriaOf(asked)]
        const { done, refused } = yield* control.bulk(criteria, asked.action, { dryRun: true })
        plans.set(plan, { criteria, action: asked.action, only: done })
        for (const oldest of [...plans.keys()].slice(0, -MAX_PLANS)) plans.delete(oldest)
        return {
          plan,
          total: done.length,
          runIds: done.slice(0, MAX_NAMED),
          refusedTotal: refused.length,
          refused: refused.slice(0, MAX_NAMED).map(({ runId, message }) => `${runId}: ${line(message)}`)
        }
      })
  )

  const perform = ({ plan: id, reason }: BulkRequest) =>
    Effect.gen(function* () {
      const plan = plans.get(id)
      if (!plan)
        return yield* new InvalidInput({ message: "This selection is too old. Close the dialog and choose again" })
      // It goes on if the tab is closed.
      const acting = control.bulk(plan.criteria, plan.action, { only: plan.only, reason: reason || undefined })
      const { done } = yield* Fiber.join(yield* Effect.forkIn(acting, scope))
      const left = plan.only.length - done.length
      const message = DONE[plan.action](Text.count(done.length, "run"))
      return left === 0 ? { message } : { message: `${message}. ${left} had changed meanwhile`, pending: true }
    })

  return { routes: [runs, bulk], perform }
})

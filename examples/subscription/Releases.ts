/** A subscription as three releases had it. A generation is one year, so no history holds more than twelve months. */
import { Step, Workflow } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { collect, send, staysUntil } from "./Months.ts"

const declare = (version: string) =>
  Workflow.declare({
    name: "subscription",
    version,
    input: Schema.Struct({ customer: Schema.String, cents: Schema.Int, since: Schema.DateTimeUtc, year: Schema.Int }),
    output: Schema.Literal("unsubscribed", "unpaid")
  })

const [V1, V2] = [declare("1"), declare("2")]

const monthsOf = (year: number) => Array.from({ length: 12 }, (_, index) => 12 * year + index)

export const Launch = Workflow.implement(V1, ({ customer, cents, since, year }) =>
  Effect.gen(function* () {
    for (const month of monthsOf(year)) {
      if (!(yield* collect({ customer, month, cents }))) return "unpaid"
      if (!(yield* staysUntil(since, month + 1))) return "unsubscribed"
    }
    return yield* Workflow.continueAsNew(V1, { customer, cents, since, year: year + 1 })
  })
)

/** A patch, under the same version: every open run sends receipts from its next payment on. */
export const WithReceipts = Workflow.implement(V1, ({ customer, cents, since, year }) =>
  Effect.gen(function* () {
    for (const month of monthsOf(year)) {
      const invoice = { customer, month, cents }
      if (!(yield* collect(invoice))) return "unpaid"
      if (yield* Step.patched("receipts")) yield* send(`receipt-${month}`, invoice, "receipt")
      if (!(yield* staysUntil(since, month + 1))) return "unsubscribed"
    }
    return yield* Workflow.continueAsNew(V1, { customer, cents, since, year: year + 1 })
  })
)

/**
 * A new version, for an upgrade. The patch is gone, since every run has begun a year with it. A run in its twelfth month
 * is past the new notice and is refused; in its next year it fits.
 */
export const WithNotice = Workflow.implement(V2, ({ customer, cents, since, year }) =>
  Effect.gen(function* () {
    for (const month of monthsOf(year)) {
      const invoice = { customer, month, cents }
      if (!(yield* collect(invoice))) return "unpaid"
      yield* send(`receipt-${month}`, invoice, "receipt")
      if (month % 12 === 11) yield* send("notice", invoice, "renewal notice")
      if (!(yield* staysUntil(since, month + 1))) return "unsubscribed"
    }
    return yield* Workflow.continueAsNew(V2, { customer, cents, since, year: year + 1 })
  })
)

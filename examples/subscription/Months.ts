/** The parts of a subscription's month, which every release shares. */
import { Signal, Step } from "@runfold/core"
import * as DateTime from "effect/DateTime"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { Billing, type Invoice, type Mail } from "./Billing.ts"

export const CardUpdated = Signal.make("card-updated", Schema.Void)
export const Unsubscribed = Signal.make("unsubscribed", Schema.Void)

const DAYS_BETWEEN_TRIES = [3, 5, 7]

export const send = (name: string, invoice: Invoice, mail: Mail) =>
  Step.run(
    name,
    Effect.flatMap(Billing, (billing) => billing.mail(invoice, mail)),
    { retry: { attempts: 5 } }
  )

const charge = (name: string, invoice: Invoice) =>
  Step.run(
    name,
    ({ idempotencyKey }) => Effect.flatMap(Billing, (billing) => billing.charge(invoice, idempotencyKey)),
    {
      retry: { attempts: 10 }
    }
  )

/** Dunning: after a decline the customer is told, and the card is tried again in some days, or once it is updated. */
export const collect = (invoice: Invoice) =>
  Effect.gen(function* () {
    const { month } = invoice
    if ((yield* charge(`charge-${month}`, invoice)) === "paid") return true
    for (const [round, days] of DAYS_BETWEEN_TRIES.entries()) {
      yield* send(`dun-${month}-${round}`, invoice, "payment failed")
      yield* Step.signal(`card-${month}-${round}`, CardUpdated, { timeout: `${days} days` })
      if ((yield* charge(`charge-${month}-${round}`, invoice)) === "paid") return true
    }
    yield* send(`suspend-${month}`, invoice, "suspended")
    return false
  })

/** Dates count from the first day, so that neither a short month nor a late payment moves the later ones. */
export const staysUntil = (since: DateTime.Utc, month: number) =>
  Effect.raceFirst(
    Effect.as(Step.signal(`unsubscribe-${month}`, Unsubscribed), false),
    Effect.as(Step.sleepUntil(`until-${month}`, DateTime.add(since, { months: month })), true)
  )

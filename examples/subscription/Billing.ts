/** The world outside the workflow. An application provides its payment provider and its mailer. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"

export interface Invoice {
  readonly customer: string
  /** From 0. */
  readonly month: number
  readonly cents: number
}

export type Mail = "payment failed" | "suspended" | "receipt" | "renewal notice"

export class Billing extends Context.Tag("Billing")<
  Billing,
  {
    /** A crash can repeat the call, with the same key. */
    readonly charge: (invoice: Invoice, idempotencyKey: string) => Effect.Effect<"paid" | "declined">
    readonly mail: (invoice: Invoice, mail: Mail) => Effect.Effect<void>
  }
>() {}

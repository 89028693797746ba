import type * as Schema from "effect/Schema"
import { notFromEffect4 } from "./Effect4.ts"

/** A named message to a run, with the type of its payload. */
export interface Signal<A> {
  readonly name: string
  readonly schema: Schema.Schema<A, any> | undefined
}

/** Without a schema the payload is any storable value. */
export const make = <A = unknown>(name: string, schema?: Schema.Schema<A, any>): Signal<A> => ({
  name,
  schema: notFromEffect4(`The schema of signal ${JSON.stringify(name)}`, schema)
})

import type * as Schema from "effect/Schema"

/** A named message to a run, with the type of its payload. */
export interface Signal<A> {
  readonly name: string
  readonly schema: Schema.Schema<A, any> | undefined
}

/** Without a schema the payload is any storable value. */
export const make = <A = unknown>(name: string, schema?: Schema.Schema<A, any>): Signal<A> => ({ name, schema })

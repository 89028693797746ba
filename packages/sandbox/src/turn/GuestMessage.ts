/**
 * What the code in a VM, the guest, tells the host. Workflow code can change the built-ins that the guest's runtime uses,
 * so none of it is trusted.
 */
import type { Json, SerializedError } from "@runfold/core"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { isStored } from "./StoredValues.ts"

const { Boolean: Flag, Int, Literal, String: Text, Struct, TaggedStruct, optional } = Schema
const Stored = Schema.declare((json): json is Json => isStored(json))

const exact = <A>(schema: Schema.Schema<A>) => Schema.optionalWith(schema, { exact: true })

const Thrown: Schema.Schema<SerializedError> = Struct({
  name: Text,
  message: Text,
  stack: exact(Text),
  data: exact(Schema.Record({ key: Text, value: Stored })),
  class: exact(Literal("permanent", "transient")),
  cause: exact(Schema.suspend(() => Thrown))
})

/** The messages of `step`, with the sandbox's own. */
const GuestMessage = Schema.Union(
  TaggedStruct("Request", {
    scope: Int,
    kind: Literal("step", "operation", "sleep", "signal", "child", "spawn"),
    stepId: Text,
    branch: optional(Text),
    name: Text,
    index: optional(Schema.NonNegativeInt),
    options: Schema.Unknown,
    value: Stored,
    site: Struct({ stack: Text }),
    afterFailure: Flag,
    definition: optional(Schema.Undefined)
  }),
  TaggedStruct("Call", {
    scope: Int,
    kind: Literal("patched", "publish", "label", "emit", "continueAsNew"),
    id: Int,
    name: optional(Schema.Unknown),
    value: Stored,
    site: Struct({ stack: Text })
  }),
  TaggedStruct("Demand", { scope: Int, stepId: Text, isWanted: Flag }),
  TaggedStruct("Shared", { scope: Int }),
  TaggedStruct("Returned", { scope: Int, value: Stored, unawaited: Schema.Array(Text) }),
  TaggedStruct("Threw", {
    scope: Int,
    error: Thrown,
    causes: Schema.Array(Text),
    verdict: Literal("retry", "final", "unstorable")
  }),
  TaggedStruct("Log", { scope: Int, level: Literal("debug", "log", "info", "warn", "error"), message: Text }),
  /** With no error, the default export is not a workflow. */
  TaggedStruct("LoadFailed", { error: optional(Thrown) })
)
export type GuestMessage = typeof GuestMessage.Type
export type GuestMessageOf<Tag extends GuestMessage["_tag"]> = Extract<GuestMessage, { readonly _tag: Tag }>

const isGuestMessage = Schema.is(GuestMessage)

export const parseGuestMessage = (text: string): GuestMessage | undefined =>
  Either.getOrUndefined(
    Either.try(() => {
      const json: unknown = JSON.parse(text)
      return isGuestMessage(json) ? json : undefined
    })
  )

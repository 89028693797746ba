/** Checks an agent's reply against the JSON Schema in `output_format`. */
import type { Json } from "@runfold/core"
import * as Effect from "effect/Effect"

/** Loaded on use, since most graphs have no schema. Schemas are taken as agents' own APIs take them: not strictly. */
const makeAjv = Effect.promise(async () => {
  const { Ajv } = await import("ajv")
  return new Ajv({ allErrors: true, strict: false, validateFormats: false, logger: false })
})

/** A function that tells what is wrong with a value. It fails with the reason if the schema is none. */
export const validator = (schema: Json): Effect.Effect<(value: Json) => string | undefined, string> =>
  Effect.flatMap(makeAjv, (ajv) =>
    Effect.try({
      try: () => {
        const { $schema: _dialect, $async: _async, ...rest } = schema as Readonly<Record<string, Json>>
        const validate = ajv.compile(rest)
        return (value: Json) => (validate(value) ? undefined : ajv.errorsText(validate.errors, { dataVar: "reply" }))
      },
      catch: (error) => (error as Error).message
    })
  )

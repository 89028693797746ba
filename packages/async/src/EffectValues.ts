/** Says what to do with a value of Effect's, which is of no use to async code. Those of Effect 4 do not even cross into the engine's Effect 3. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { objectsIn } from "./ObjectsIn.ts"

/** By the key with which Effect 4 marks each type. A schema or a layer may be an Effect too, so those come first. */
const ADVICE = [
  ["~effect/Schema/Schema", "schema", "Convert it with Schema.toStandardSchemaV1(schema)"],
  ["~effect/Layer", "Layer", "Runfold runs on Effect 3: name a store by its URL, and use your services inside steps"],
  ["~effect/Redacted", "Redacted", "Pass secret(Redacted.value(value)), with `secret` from runfold/async"],
  ["~effect/Duration", "Duration", 'Pass Duration.toMillis(duration), or text such as "90 seconds"'],
  ["~effect/Effect", "Effect", "Run it with Effect.runPromise inside a step's body"]
] as const

const adviceFor = (value: unknown): string | undefined => {
  const found = ADVICE.find(([key]) => Predicate.hasProperty(value, key))
  return found && `an Effect 4 ${found[1]}. ${found[2]}`
}

/** Only for a whole value, since the definitions that a call is given hold schemas of Effect 3. */
const adviceForEffect3 = (value: unknown): string | undefined => {
  if (Schema.isSchema(value)) return "an Effect schema. Convert it with Schema.standardSchemaV1(schema)"
  const isProgram = Effect.isEffect(value) && !(value instanceof Error)
  return isProgram ? "an Effect. Run it with Effect.runPromise inside a step's body" : undefined
}

/** Throws if the value is one of Effect's, or holds one. Call it once the value has been found wanting. */
export const refuseEffectValues = (subject: string, value: unknown): void => {
  for (const object of objectsIn(value)) {
    const advice = adviceFor(object) ?? (object === value ? adviceForEffect3(value) : undefined)
    if (advice) throw new TypeError(`${subject} ${object === value ? "is" : "holds"} ${advice}`)
  }
}

/** The check of an object's fields, where a mistyped one that was ignored would do harm. */
import * as Either from "effect/Either"
import { InvalidInput } from "./kernel/Errors.ts"

/** `subject` begins the error's message. A field that is `undefined` counts as absent. */
export const checkFields = (
  subject: string,
  given: object,
  known: ReadonlyArray<string>
): Either.Either<void, InvalidInput> => {
  const [field] = Object.entries(given).find(([name, value]) => value !== undefined && !known.includes(name)) ?? []
  const message = `${subject} has no field ${JSON.stringify(field)}. It takes ${known.join(", ")}`
  return field === undefined ? Either.void : Either.left(new InvalidInput({ message }))
}

/** The fields of `StartOptions`, with the version. */
export const START_FIELDS = ["version", "labels", "startAt", "timeout", "quota", "priority"]

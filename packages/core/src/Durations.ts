/** Checks of options that are durations. */
import * as Duration from "effect/Duration"
import * as Either from "effect/Either"
import { inspect } from "node:util"
import { InvalidInput } from "./kernel/Errors.ts"
import { checkPositive } from "./kernel/Limits.ts"

/** In milliseconds. Effect would take `NaN` and negative numbers for zero. */
export const checkDuration = (option: string, input: Duration.DurationInput): Either.Either<number, InvalidInput> => {
  const duration = Duration.decodeUnknown(input)
  return duration._tag === "Some" && (typeof input !== "number" || input >= 0)
    ? Either.right(Duration.toMillis(duration.value))
    : Either.left(
        new InvalidInput({ message: `\`${option}\` is not a duration, such as "30 seconds": ${inspect(input)}` })
      )
}

/** A duration that something is repeated by, in whole milliseconds. */
export const checkInterval = (option: string, input: Duration.DurationInput): Either.Either<number, InvalidInput> =>
  Either.flatMap(checkDuration(option, input), (ms) => checkPositive(option, Math.ceil(ms)))

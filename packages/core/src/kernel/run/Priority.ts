/** Which of several due runs a worker takes first. A run's route tells its priority, so that a claim can ask for one. */
import * as Either from "effect/Either"
import { InvalidInput } from "../Errors.ts"

/** From first to last. */
export const PRIORITIES = [1, 2, 3, 4, 5] as const
export type Priority = (typeof PRIORITIES)[number]

export const DEFAULT_PRIORITY = 3

/** Gives what `RunCreated` records, which for the default is nothing. */
export const checkPriority = (priority: unknown = DEFAULT_PRIORITY): Either.Either<number | undefined, InvalidInput> =>
  PRIORITIES.includes(priority as Priority)
    ? Either.right(priority === DEFAULT_PRIORITY ? undefined : (priority as Priority))
    : Either.left(
        new InvalidInput({
          message: `\`priority\` must be a whole number from 1 (first) to 5 (last), and is the ${typeof priority} ${String(priority)}`
        })
      )

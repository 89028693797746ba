/** An export can be edited. So what its runs would put into a store's index is checked before anything is written. */
import * as Either from "effect/Either"
import type { Accumulator } from "../kernel/log/Accumulator.ts"
import type { RunEvent } from "../kernel/log/Event.ts"
import { initial } from "../kernel/log/Fold.ts"
import { identityOf, indexOf } from "../kernel/log/Index.ts"
import { isIndexable, MAX_NAME_BYTES } from "../kernel/Limits.ts"
import { evolveForHeader } from "../store/RunCopy.ts"
import { InvalidExport } from "./Replay.ts"

const isName = (text: string): boolean => isIndexable(text) && Buffer.byteLength(text) <= MAX_NAME_BYTES

const namesIn = (event: RunEvent): ReadonlyArray<string | undefined> => {
  if (event._tag !== "RunCreated") return "childRunId" in event ? [event.childRunId] : []
  const { workflow, version, runner, nonce, parent } = event
  return [workflow, version, runner, nonce, parent?.runId, parent?.rootRunId]
}

const unindexableField = (state: Accumulator): string | undefined =>
  Object.entries({ ...identityOf(state), ...indexOf(state) }).find(([, value]) => !isIndexable(value))?.[0]

/** Give it each event of each run, in order, and say which is a run's last. */
export const makeImportCheck = () => {
  let state: Accumulator | undefined
  return (event: RunEvent, isLast: boolean): Either.Either<void, InvalidExport> => {
    if (event._tag === "RunCreated") state = initial(event)
    else if (state) evolveForHeader(state, event)
    const damaged = (why: string) => {
      const message = `The export is damaged: run ${JSON.stringify(state?.created.runId)} ${why}`
      return Either.left(new InvalidExport({ message }))
    }
    if (!namesIn(event).every((name) => typeof name !== "string" || isName(name))) {
      return damaged(`has a name or an id in event ${event.position} that no store takes`)
    }
    if (Number.isNaN(new Date(event.at).getTime()))
      return damaged(`has a time in event ${event.position} that is no date`)
    const field = isLast && state ? unindexableField(state) : undefined
    return field === undefined ? Either.void : damaged(`would have a ${field} that no store takes`)
  }
}

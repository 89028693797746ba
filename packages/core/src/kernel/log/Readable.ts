/** Whether this process can read all of a run's values. One that cannot leaves the run for one that can. */
import { SecretKeyMissing } from "../Errors.ts"
import type { UnsupportedFormat } from "./Stream.ts"
import type { RunState } from "./RunState.ts"
import * as Value from "./Value.ts"

export const newerFormat = ({ unknownType }: RunState): UnsupportedFormat | undefined =>
  unknownType === undefined ? undefined : Value.unknownType(unknownType)

const keyMissing = (runId: string, keyId: string) =>
  new SecretKeyMissing({
    message: `Run ${JSON.stringify(runId)} holds secrets that were sealed with a key (${keyId}) that this process lacks. Add it to RUNFOLD_SECRET_KEYS or the engine's \`secretKeys\``
  })

/** For a value that is read without its run. With no `keyIds`, its secrets need not be opened. */
export const whyValueIsUnreadable = (
  runId: string,
  value: Value.Json,
  keyIds: ReadonlyArray<string> | undefined
): SecretKeyMissing | UnsupportedFormat | undefined => {
  let why: SecretKeyMissing | UnsupportedFormat | undefined
  Value.eachNeed(value, ({ keyId, type }) => {
    if (type !== undefined) why ??= Value.unknownType(type)
    else if (keyId !== undefined && keyIds && !keyIds.includes(keyId)) why ??= keyMissing(runId, keyId)
  })
  return why
}

export const whyUnreadable = (
  state: RunState,
  keyIds: ReadonlyArray<string>
): SecretKeyMissing | UnsupportedFormat | undefined => {
  for (const keyId of state.keyIds) if (!keyIds.includes(keyId)) return keyMissing(state.created.runId, keyId)
  return newerFormat(state)
}

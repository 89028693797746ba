/** Whether this process can read all of a run's values. One that cannot leaves the run for one that can. */
import { SecretKeyMissing } from "../Errors.ts"
import type { UnsupportedFormat } from "./Stream.ts"
import type { RunState } from "./RunState.ts"
import * as Value from "./Value.ts"

export const newerFormat = ({ unknownType }: RunState): UnsupportedFormat | undefined =>
  unknownType === undefined ? undefined : Value.unknownType(unknownType)

export const whyUnreadable = (
  state: RunState,
  keyIds: ReadonlyArray<string>
): SecretKeyMissing | UnsupportedFormat | undefined => {
  for (const keyId of state.keyIds) {
    if (keyIds.includes(keyId)) continue
    return new SecretKeyMissing({
      message: `Run ${JSON.stringify(state.created.runId)} holds secrets that were sealed with a key (${keyId}) that this process lacks. Add it to RUNFOLD_SECRET_KEYS or the engine's \`secretKeys\``
    })
  }
  return newerFormat(state)
}

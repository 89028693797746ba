/** What comes before the code of a live turn: a run may end without it, may keep killing its owners, or may need a permit. */
import { needsCode } from "../log/Derived.ts"
import type { RunState } from "../log/RunState.ts"
import { awaitsAdmission } from "../quota/Permits.ts"
import { pauseForQuota, release } from "../run/Ownership.ts"
import type { Code } from "./Code.ts"
import type { Commit } from "./Commit.ts"
import { suspectsOf, takeoverLimit } from "./Ending.ts"
import type { TurnSettings } from "./Settings.ts"
import type { Tickets } from "./Tickets.ts"

interface Parts {
  readonly state: RunState
  readonly commit: Commit
  readonly tickets: Tickets
  readonly code: Code
  readonly settings: TurnSettings
}

const blameForTakeovers = ({ state, commit, code, settings }: Parts, now: number): void => {
  const error = takeoverLimit(state, settings.limits.maxTakeovers)
  const killer = suspectsOf(state).find((step) => step.ref.kind === "compensation")
  if (killer === undefined) return code.stop({ _tag: "Defect", error, blame: [] })
  // Only that compensation fails. The code is still needed for the others.
  if (commit.outbox.size === 0) commit.outbox.send({ _tag: "StepFailed", ...killer.ref, reason: "defect", error })
  commit.flush(now)
}

/** Takes the run's own quotas, and pauses for one that is not free. */
const admit = ({ state, commit, tickets, code, settings }: Parts, now: number): void => {
  if (tickets.refusal) return code.stop({ _tag: "Defect", error: tickets.refusal, blame: [] })
  const isLetIn = tickets.admitRun()
  if (isLetIn && !settings.onlyQueues) {
    commit.outbox.ride({ _tag: "RunAdmitted" })
    return code.start(settings.parked)
  }
  if (tickets.isBusy) return
  tickets.record()
  commit.finishWith(() => (isLetIn ? release(state, now) : pauseForQuota(state, now)), now)
}

/** Takes the next move. It is called until the code has been started or stopped. */
export const open = (parts: Parts, now: number): void => {
  const { state, commit, tickets, code, settings } = parts
  tickets.begin(settings.deep)
  if (!needsCode(state)) return code.stop()
  if (commit.isBusy) return
  if (state.takeovers > settings.limits.maxTakeovers) blameForTakeovers(parts, now)
  else if (awaitsAdmission(state)) admit(parts, now)
  else code.start(settings.parked)
}

/**
 * Keeps a signal wait in the journal only while the code wants it. One that has lost its race is abandoned, so that it
 * takes no signal. If the code awaits it again it is renewed, as the step `ID#again-N`, since the journal takes an id
 * once a turn.
 *
 * Replay skips bodies, and with them the races inside. So the log, and not the code, says which renewal is current.
 */
import type { Journal, SignalRequest, StepState } from "@runfold/core"
import type { Waits } from "@runfold/step"

const RENEWAL = /#again-(\d+)$/

/** The id by which the code knows a step of the log. */
export const calledId = (stepId: string): string => stepId.replace(RENEWAL, "")

const renewalId = (stepId: string, renewal: number): string => (renewal === 0 ? stepId : `${stepId}#again-${renewal}`)

interface Wait {
  readonly request: SignalRequest
  /** When the attempt that called it began. Earlier records of the step are of other attempts. */
  readonly since: number
  isWanted: boolean
  /** Its step, unless that has been abandoned. */
  activeId: string | undefined
}

export class SignalWaits implements Waits {
  private readonly waits = new Map<string, Wait>()
  /** The number of each wait's latest renewal. */
  private readonly renewals = new Map<string, number>()
  private readonly changed = new Set<Wait>()
  /** How many waits have no step in the journal. */
  abandoned = 0

  constructor(
    private readonly journal: Journal,
    private readonly now: () => number
  ) {
    for (const { ref } of journal.run.steps.values()) {
      const renewal = ref.kind === "signal" ? RENEWAL.exec(ref.stepId)?.[1] : undefined
      if (renewal) this.renewals.set(calledId(ref.stepId), Math.max(Number(renewal), this.latest(calledId(ref.stepId))))
    }
  }

  private latest(stepId: string): number {
    return this.renewals.get(stepId) ?? 0
  }

  private stepIdsOf(stepId: string): Array<string> {
    return Array.from({ length: this.latest(stepId) + 1 }, (_, renewal) => renewalId(stepId, renewal))
  }

  private hasResult(stepId: string): boolean {
    return this.journal.run.steps.get(stepId)?.result !== undefined
  }

  /**
   * The waits that lost while each of these recorded steps ran, and were not renewed. The code has to be told, since it
   * skips the body that raced them, and would take a promise that it made from such a wait for one that is still wanted.
   */
  lostDuring(recorded: ReadonlyArray<StepState>): Map<StepState, Array<string>> {
    const { steps, epoch } = this.journal.run
    const isLatest = (stepId: string) => stepId === renewalId(calledId(stepId), this.latest(calledId(stepId)))
    const lost = [...steps.values()].filter(
      ({ ref, status }) => ref.kind === "signal" && status === "abandoned" && isLatest(ref.stepId)
    )
    if (lost.length === 0) return new Map()
    const bodies = recorded.filter(({ ref, result }) => ref.kind === "step" && result !== undefined)
    const found = new Map<StepState, Array<string>>()
    const unplaced: Array<StepState> = []
    let timedOut: StepState | undefined
    for (const step of [...lost, ...bodies].sort((a, b) => a.lastPosition - b.lastPosition)) {
      const { result, firstPosition, ref } = step
      if (result) {
        const inside = unplaced.splice(unplaced.findLastIndex(({ lastPosition }) => lastPosition < firstPosition) + 1)
        found.set(
          step,
          inside.map(({ ref }) => calledId(ref.stepId))
        )
        timedOut = result._tag === "Failed" && result.reason === "timeout" ? step : undefined
      } else if (timedOut && step.epoch === epoch) {
        // A body is stopped only after its timeout is recorded. In an earlier epoch, the run's failure may be the reason.
        found.get(timedOut)?.push(calledId(ref.stepId))
      } else unplaced.push(step)
    }
    return found
  }

  open(request: SignalRequest, since: number): void {
    const { journal } = this
    const stepIds = this.stepIdsOf(request.stepId)
    const activeId = stepIds.find((id) => this.hasResult(id)) ?? renewalId(request.stepId, stepIds.length - 1)
    // Replay insists that every recorded step is requested.
    for (const stepId of stepIds) {
      journal.request({ ...request, stepId })
      if (stepId !== activeId) journal.abandon(stepId)
    }
    const hasLost = (journal.run.created.rules ?? 1) >= 2 && journal.run.steps.get(activeId)?.status === "abandoned"
    const wait = { request, since, isWanted: !hasLost, activeId }
    this.waits.set(request.stepId, wait)
    if (hasLost) this.changed.add(wait)
  }

  setWanted(stepId: string, isWanted: boolean): void {
    const wait = this.waits.get(stepId)
    if (wait === undefined) return
    wait.isWanted = isWanted
    this.changed.add(wait)
  }

  /** Tells the journal what has changed. Not to be called during replay, whose changes the log holds already. */
  apply(): void {
    for (const wait of this.changed) {
      const { isWanted, activeId } = wait
      if (isWanted && activeId === undefined) this.renew(wait)
      else if (!isWanted && activeId !== undefined && !this.hasResult(activeId)) {
        this.journal.abandon(activeId)
        wait.activeId = undefined
        this.abandoned++
      }
    }
    this.changed.clear()
  }

  private renew(wait: Wait): void {
    const { request, since } = wait
    const { stepId, timeoutMs } = request
    const stepIds = this.stepIdsOf(stepId)
    // A result that was on its way to the log when the wait lost is still the wait's result.
    wait.activeId = stepIds.find((id) => this.hasResult(id)) ?? renewalId(stepId, stepIds.length)
    if (!stepIds.includes(wait.activeId)) this.renewals.set(stepId, stepIds.length)
    this.abandoned--
    // The deadline stays that of the first wait, even if it has passed: only a signal from before it counts.
    const startedAt = stepIds.map((id) => this.journal.run.steps.get(id)?.startedAt).find((at) => at !== undefined)
    const elapsed = startedAt === undefined ? 0 : this.now() - Math.max(startedAt, since)
    const left = timeoutMs === undefined ? undefined : timeoutMs - elapsed
    this.journal.request({ ...request, stepId: wait.activeId, timeoutMs: left })
  }

  /** The code has the wait's result, or its scope is over. */
  close(stepId: string): void {
    const wait = this.waits.get(stepId)
    if (wait === undefined) return
    this.waits.delete(stepId)
    this.changed.delete(wait)
    if (wait.activeId === undefined) this.abandoned--
    else this.journal.abandon(wait.activeId)
  }
}

/** Checks the guarantees: on each append, on each side effect, and at the end. */
import { idempotencyKey, startFold } from "@runfold/core"

const ENDINGS = new Set(["RunCompleted", "RunFailed", "RunCancelled", "RunTerminated"])
const BY_OWNER =
  /^(Step|Child|SignalRejected|SignalHandled|FeedOpened|Compensation|Patch|RunContinued|RunPaused|TurnReleased|RunCompleted|RunFailed)/
const EXPECTED_ERRORS = new Set(["planned", "StepTimedOut", "OutcomeUnknown", "ChildStopped", "LimitExceeded"])

export class Judge {
  violations = []
  logs = new Map()
  folds = new Map()
  entries = []
  recorded = new Set()
  undone = new Set()
  /** What callers were told, as checks of the final logs. */
  promises = []

  require(holds, rule, detail) {
    if (!holds) this.violations.push(`${rule}: ${detail}`)
  }

  state(runId) {
    return this.folds.get(runId)?.state
  }

  get states() {
    return [...this.logs.keys()].map((runId) => this.state(runId))
  }

  appended(pid, runId, records) {
    // An upgrade ends the turn of an owner that it takes for gone, and a reopening may begin the undoing.
    const isByOperator = records.some((record) => /^Run(Upgraded|Reopened)$/.test(JSON.parse(record)._tag))
    for (const record of records) {
      const before = this.state(runId)
      const event = { ...JSON.parse(record), position: (before?.position ?? 0) + 1 }
      const needsNoTurn = isByOperator && /^(TurnReleased|CompensationStarted)$/.test(event._tag)
      if (before && !needsNoTurn) this.checkEvent(pid, before, event, `${event._tag} at ${event.position} of ${runId}`)
      if (event._tag === "StepCompleted") this.recorded.add(event.output)
      if (!before) {
        this.logs.set(runId, [])
        this.folds.set(runId, startFold(event))
      }
      this.logs.get(runId).push(event)
      this.folds.get(runId).add(event)
    }
  }

  checkEvent(pid, state, event, where) {
    const { _tag, stepId, error } = event
    this.require(!state.ending || _tag === "RunReopened", "an epoch ends once", where)
    this.require(!BY_OWNER.test(_tag) || state.owner?.pid === pid, "one owner", where)
    this.require(!state.cancel || !ENDINGS.has(_tag) || /Cancelled|Terminated/.test(_tag), "a cancel wins", where)
    this.require(!_tag.startsWith("Step") || !state.steps.get(stepId)?.result, "a recorded step stays so", where)
    if (_tag === "StepCompleted" && event.signalPosition) {
      const { payload } = this.logs.get(state.created.runId)[event.signalPosition - 1]
      this.require(event.output === payload, "a wait gets its signal whole", where)
    }
    if (_tag === "RunFailed" && error.data?.limit === "maxTakeovers" && !event.blame?.length) {
      this.require(state.created.input.isPoison, "only the guilty run fails", where)
    }
    if (_tag === "RunFailed" || _tag === "StepFailed") {
      const isExpected = EXPECTED_ERRORS.has(error.name) || EXPECTED_ERRORS.has(error.message)
      this.require(isExpected, "no fault fails a run", `${where}: ${error.message}`)
    }
  }

  witnessFor(pid) {
    return {
      entered: ({ runId, stepId, attempt, idempotencyKey: key }, plan) => {
        const state = this.state(runId)
        const where = `${stepId} of ${runId}`
        // A replaced owner cannot know at once, and may start a step; only its append is refused.
        if (state.owner?.pid === pid) {
          this.require(!state.steps.get(stepId)?.result, "a recorded step does not run again", where)
          const again = this.entries.some(
            (entry) => entry.key === key && entry.attempt === attempt && entry.epoch === state.epoch && entry.owned
          )
          this.require(!(plan.atMostOnce && again && !stepId.includes("/")), "at most once", where)
        }
        this.entries.push({ runId, stepId, key, attempt, plan, epoch: state.epoch, owned: state.owner?.pid === pid })
        return `effect-${this.entries.length}`.padEnd(plan.bytes)
      },
      slept: ({ runId, stepId }, { ms, timeout = Infinity }) =>
        this.require(ms < timeout, "a timeout fires", `${stepId} of ${runId}`),
      saw: (token) => this.require(this.recorded.has(token), "durable before visible", token),
      undid: ({ idempotencyKey: key }) => this.undone.add(key)
    }
  }

  /** With no more faults, and before any signal that would let a forgotten child end by itself. */
  checkCascades() {
    for (const state of this.states) {
      const stopped = state.status === "terminated" || state.cancel !== undefined
      if (!stopped) continue
      this.require(state.ending, "a stopped run ends", state.created.runId)
      for (const childRunId of state.children.keys()) {
        this.require(this.state(childRunId)?.ending, "stopping reaches every descendant", childRunId)
      }
    }
  }

  checkEnd() {
    for (const { created, ending } of this.states) this.require(ending, "every run ends", created.runId)
    for (const { runId, what, holds } of this.promises) {
      this.require(holds(this.logs.get(runId) ?? []), "what was acknowledged is in the log", `${what} of ${runId}`)
    }
    for (const { runId, stepId, key, attempt, plan } of this.entries) {
      const state = this.state(runId)
      if (!plan.compensable || idempotencyKey(state, stepId) !== key) continue
      const gaveUp =
        state.ending?.error?.name === "LimitExceeded" || state.steps.get(`${stepId}#compensate`)?.status === "failed"
      const where = `${stepId} of ${runId}`
      if (state.status === "completed") this.require(!this.undone.has(key), "a completed run undoes nothing", where)
      else if (state.ending && state.status !== "terminated" && !gaveUp && attempt > plan.failures) {
        this.require(this.undone.has(key), "what took effect is compensated", where)
      }
    }
  }
}

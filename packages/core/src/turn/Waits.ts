/** Sleeps and signal waits in a live turn. */
import { dueAtOf } from "../kernel/log/Derived.ts"
import { deadline } from "../kernel/run/Decide.ts"
import type { Wait } from "../kernel/log/Event.ts"
import { inboxKey, type RunState } from "../kernel/log/RunState.ts"
import { ByPosition } from "../kernel/turn/ByPosition.ts"
import type { SignalRequest, SleepRequest } from "../runtime/Journal.ts"
import { type Outbox, refOf } from "./Outbox.ts"
import type { Timers } from "./Timers.ts"

const first = <A>(values: Iterable<A> | undefined): A | undefined => values?.[Symbol.iterator]().next().value

export class Waits {
  /** For each signal name and key, in the order in which they began to wait. */
  private readonly waiters = new Map<string, Set<SignalRequest>>()
  /** The keys that may have both a signal and a waiter, once each, at or before the position of their first signal. */
  private readonly candidates = new ByPosition<{ readonly position: number; readonly key: string }>()
  private readonly isCandidate = new Set<string>()

  constructor(
    private readonly state: RunState,
    private readonly outbox: Outbox,
    private readonly timers: Timers
  ) {}

  start(request: SleepRequest | SignalRequest, now: number): void {
    let wait = this.state.steps.get(request.stepId)?.wait
    if (wait === undefined) {
      wait = this.waitOf(request, now)
      this.outbox.send({ _tag: "StepWaiting", ...refOf(request), wait })
    }
    if (request.kind === "signal") {
      const key = inboxKey(request.signal, request.key)
      this.waiters.set(key, (this.waiters.get(key) ?? new Set()).add(request))
      this.consider(key)
    }
    const dueAt = dueAtOf(wait)
    if (dueAt === undefined) return
    this.timers.set(request.stepId, dueAt, () => {
      this.stop(request)
      this.outbox.send({ _tag: "StepCompleted", ...refOf(request), output: null })
    })
  }

  private waitOf(request: SleepRequest | SignalRequest, now: number): Wait {
    if (request.kind === "sleep") return { kind: "sleep", dueAt: deadline(now, request.durationMs) }
    const { signal, key, timeoutMs, payload } = request
    return {
      kind: "signal",
      signal,
      key,
      payload,
      dueAt: timeoutMs === undefined ? undefined : deadline(now, timeoutMs)
    }
  }

  stop(request: SleepRequest | SignalRequest): void {
    this.timers.clear(request.stepId)
    if (request.kind === "sleep") return
    const key = inboxKey(request.signal, request.key)
    const waiters = this.waiters.get(key)
    if (waiters?.delete(request) && waiters.size === 0) this.waiters.delete(key)
  }

  /** A signal or a waiter has come for this inbox key. */
  consider(key: string): void {
    if (this.isCandidate.has(key)) return
    this.isCandidate.add(key)
    this.candidates.push({ position: 0, key })
  }

  private earliestMatch() {
    for (let next = this.candidates.peek(); next; next = this.candidates.peek()) {
      const { key, position } = next
      const signal = first(this.state.inbox.get(key)?.values())
      const request = first(this.waiters.get(key))
      if (request && signal?.position === position) return { signal, request }
      this.candidates.pop()
      if (request && signal) this.candidates.push({ position: signal.position, key })
      else this.isCandidate.delete(key)
    }
    return undefined
  }

  /**
   * Ends what came due first, so that a race has the same winner however late the turn is. A signal is consumed alone
   * and ahead of every other result: it is then delivered at once, and cannot be lost to a wait that loses a race.
   */
  settle(now: number): boolean {
    const match = this.earliestMatch()
    if (this.timers.fire(match ? Math.min(now, match.signal.at - 1) : now)) return true
    if (match === undefined) return false
    const { signal, request } = match
    const error = request.reject?.(signal.payload)
    const consumed = { ...refOf(request), signalPosition: signal.position }
    if (error) this.outbox.send({ _tag: "SignalRejected", ...consumed, error })
    else {
      this.stop(request)
      this.outbox.sendFirst({ _tag: "StepCompleted", ...consumed, output: signal.payload })
    }
    return true
  }
}

/** Sleeps and signal waits: what each waits for, and which signal goes to which. */
import { dueAtOf } from "../log/Derived.ts"
import type { EventOf, Wait } from "../log/Event.ts"
import { inboxKey, type RunState } from "../log/RunState.ts"
import type { Json } from "../log/Value.ts"
import { MinHeap } from "./MinHeap.ts"
import type { Outbox } from "./Outbox.ts"
import { refOf, type SignalRequest, type SleepRequest } from "./Requests.ts"
import { deadline, type Timers } from "./Timers.ts"

export interface Match {
  readonly signal: EventOf<"SignalReceived">
  readonly request: SignalRequest
}

const first = <A>(values: Iterable<A> | undefined): A | undefined => values?.[Symbol.iterator]().next().value

const waitOf = (request: SleepRequest | SignalRequest, now: number): Wait => {
  if (request.kind === "sleep") {
    const { untilMs, durationMs } = request
    return { kind: "sleep", dueAt: deadline(now, untilMs === undefined ? durationMs : Math.max(0, untilMs - now)) }
  }
  const { signal, key, timeoutMs, payload, secret } = request
  return {
    kind: "signal",
    signal,
    key,
    payload,
    secret,
    dueAt: timeoutMs === undefined ? undefined : deadline(now, timeoutMs)
  }
}

export class Waits {
  /** For each signal name and key, in the order in which they began to wait. */
  private readonly waiters = new Map<string, Set<SignalRequest>>()
  /** The keys that may have both a signal and a waiter, once each, ranked at or before their first signal's position. */
  private readonly candidates = new MinHeap<{ readonly rank: number; readonly key: string }>()
  private readonly isCandidate = new Set<string>()

  constructor(
    private readonly state: RunState,
    private readonly outbox: Outbox,
    private readonly timers: Timers
  ) {}

  start(request: SleepRequest | SignalRequest, now: number): void {
    let wait = this.state.steps.get(request.stepId)?.wait
    if (wait === undefined) {
      wait = waitOf(request, now)
      this.outbox.send({ _tag: "StepWaiting", ...refOf(request), wait })
    }
    if (request.kind === "signal") {
      const key = inboxKey(request.signal, request.key)
      this.waiters.set(key, (this.waiters.get(key) ?? new Set()).add(request))
      this.consider(key)
    }
    const dueAt = dueAtOf(wait)
    if (dueAt !== undefined) this.timers.set(request.stepId, dueAt)
  }

  stop(request: SleepRequest | SignalRequest): void {
    this.timers.clear(request.stepId)
    if (request.kind === "sleep") return
    const key = inboxKey(request.signal, request.key)
    const waiters = this.waiters.get(key)
    if (waiters?.delete(request) && waiters.size === 0) this.waiters.delete(key)
  }

  timeIsUp(request: SleepRequest | SignalRequest): void {
    this.stop(request)
    this.outbox.send({ _tag: "StepCompleted", ...refOf(request), output: null })
  }

  /** A signal or a waiter has come for this inbox key. */
  consider(key: string): void {
    if (this.isCandidate.has(key)) return
    this.isCandidate.add(key)
    this.candidates.push({ rank: 0, key })
  }

  /** The earliest unread signal that has a waiter. */
  earliestMatch(): Match | undefined {
    for (let next = this.candidates.peek(); next; next = this.candidates.peek()) {
      const { key, rank } = next
      const signal = first(this.state.inbox.get(key)?.values())
      const request = first(this.waiters.get(key))
      if (request && signal?.position === rank) return { signal, request }
      this.candidates.pop()
      if (request && signal) this.candidates.push({ rank: signal.position, key })
      else this.isCandidate.delete(key)
    }
    return undefined
  }

  /** A signal's result goes ahead of every other, so it is delivered at once and is never lost with a race's loser. */
  take({ signal, request }: Match, payload: Json): void {
    const error = request.reject?.(payload)
    const consumed = { ...refOf(request), signalPosition: signal.position }
    if (error) return void this.outbox.send({ _tag: "SignalRejected", ...consumed, error })
    this.stop(request)
    this.outbox.sendFirst({ _tag: "StepCompleted", ...consumed, output: payload })
  }
}

/**
 * The top of the workflow, or one attempt of a step's body or compensation. Each scope has its own ids, clock and random
 * numbers, so what follows a step is the same whether its body ran or replay skipped it.
 */
import type { ScopeStart } from "./Protocol.ts"

export class StepScope {
  /** The ids that steps here have taken. */
  readonly stepIds = new Set<string>()
  /** How often each operation has been called here. */
  readonly counts = new Map<string, number>()
  readonly fingerprints: ReadonlyMap<string, string>
  /** The steps called here that have no result yet, each with the task that called it. */
  readonly unanswered = new Map<string, { readonly hasLost: boolean }>()
  /** The rejected promises made here that have no handler, with their reasons. The environment keeps it up to date. */
  readonly unhandled = new Map<object, unknown>()
  /** The latest steps to fail, with no call between them. */
  failed: Array<string> = []
  hasCalledSinceFailure = false
  private ended = false
  private readonly endListeners: Array<() => void> = []
  private time: number
  private readonly words: [number, number, number, number]

  constructor(
    readonly id: number,
    { now, seed, fingerprints }: ScopeStart,
    /** What the ids of its steps begin with. The top of the workflow has none. */
    readonly path?: string,
    private readonly parent?: StepScope
  ) {
    const word = (index: number) => parseInt(seed.slice(index * 8, index * 8 + 8), 16) | 0
    this.fingerprints = new Map(fingerprints)
    this.time = now
    this.words = [word(0), word(1), word(2), word(3)]
  }

  /** A compensation runs after the top of the workflow has ended, so its scope is the only one with a path and no parent. */
  get isCompensating(): boolean {
    return this.parent ? this.parent.isCompensating : this.path !== undefined
  }

  get isOver(): boolean {
    return this.ended || (this.parent?.isOver ?? false)
  }

  /** Whether `other` is this scope, or one around it. */
  isWithin(other: StepScope): boolean {
    return this === other || (this.parent?.isWithin(other) ?? false)
  }

  end(): void {
    this.ended = true
    for (const listener of this.endListeners.splice(0)) listener()
  }

  onEnd(listener: () => void): void {
    this.endListeners.push(listener)
  }

  /** Calls `listener` when this body ends, and when one around it does. The top of the workflow is no body. */
  onBodyEnd(listener: () => void): void {
    if (this.parent === undefined) return
    if (this.ended) return listener()
    this.endListeners.push(listener)
    this.parent.onBodyEnd(listener)
  }

  noteFailure(stepId: string): void {
    if (this.hasCalledSinceFailure) this.failed = []
    this.hasCalledSinceFailure = false
    this.failed.push(stepId)
  }

  /** A body may await a result of the scope around it, so it is never behind that scope. */
  now(): number {
    return Math.max(this.time, this.parent?.now() ?? 0)
  }

  advance(time: number): void {
    this.time = Math.max(this.time, time)
  }

  /** The sfc32 generator. Recorded runs depend on its sequence, which must never change. */
  private next(): number {
    const { words } = this
    const [a, b, c, counter] = words
    const result = (a + b + counter) | 0
    words[0] = b ^ (b >>> 9)
    words[1] = (c + (c << 3)) | 0
    words[2] = (((c << 21) | (c >>> 11)) + result) | 0
    words[3] = (counter + 1) | 0
    return result
  }

  random(): number {
    return ((this.next() >>> 5) * 2 ** 26 + (this.next() >>> 6)) / 2 ** 53
  }
}

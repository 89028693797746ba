/**
 * A scope is the top of the workflow or one attempt of a step's body. Each has its own names, clock and random numbers,
 * so what follows a step is the same whether its body ran or replay skipped it.
 */
import { type Origin, ROOT_SCOPE } from "./Protocol.ts"

export class Scope {
  readonly names = new Set<string>()
  /** How often each operation has been called here. */
  readonly counts = new Map<string, number>()
  /** The latest steps to fail, with no call between them. */
  failed: Array<string> = []
  hasCalledSinceFailure = false
  readonly detours: ReadonlyMap<string, string>
  private ended = false
  private time: number
  private readonly words: [number, number, number, number]

  constructor(
    readonly id: number,
    { now, seed, detours }: Origin,
    readonly stepId?: string,
    private readonly parent?: Scope
  ) {
    const word = (index: number) => parseInt(seed.slice(index * 8, index * 8 + 8), 16) | 0
    this.detours = new Map(detours)
    this.time = now
    this.words = [word(0), word(1), word(2), word(3)]
  }

  get isOver(): boolean {
    return this.ended || (this.parent?.isOver ?? false)
  }

  end(): void {
    this.ended = true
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

let current = new Scope(ROOT_SCOPE, { now: 0, seed: "" })

export const currentScope = (): Scope => current

/** Code that runs in no scope's callback belongs to this one. */
export const setRootScope = (scope: Scope): void => {
  current = scope
}

export const within = <A>(scope: Scope, f: () => A): A => {
  const outer = current
  current = scope
  try {
    return f()
  } finally {
    current = outer
  }
}

/**
 * Whether any code still wants the result of a signal wait. The wait's promise has a `Demand`, and so has each promise
 * that is made from it by `then` or a combinator. A promise is unwanted once all that followed it are races that have
 * been decided, or are unwanted themselves; and it is wanted again as soon as something else follows it.
 */
export class Demand {
  /** The demands that this one follows. */
  private sources: Array<Demand> = []
  /** The demands that follow this one, or did. */
  private readonly derived: Array<Demand> = []
  /** How many of its followers are wanted. `undefined` until it has had one. */
  private followers: number | undefined

  /** `onChange` is called when the demand gets its first follower, loses its last, or gets one again. */
  constructor(private readonly onChange?: (isWanted: boolean) => void) {}

  private get isWanted(): boolean {
    return this.followers !== 0
  }

  follow(source: Demand): void {
    this.sources.push(source)
    source.derived.push(this)
    if (this.isWanted) Demand.count([source], 1)
  }

  /** Stops following, as a race does once it is decided. */
  release(): void {
    if (this.isWanted) Demand.count(this.sources, -1)
    this.sources = []
  }

  /** Its promise no longer counts as wanted for its own sake, but only while something wanted follows it. */
  drop(): void {
    if (this.followers !== undefined) return
    this.followers = 0
    Demand.count(this.sources, -1)
  }

  /** Drops this demand and all that were made from it. */
  dropAll(): void {
    const all = new Set<Demand>([this])
    for (const demand of all) {
      demand.drop()
      for (const derived of demand.derived) all.add(derived)
    }
  }

  /** A loop and not a recursion, since a chain of promises can be longer than the stack is deep. */
  private static count(sources: ReadonlyArray<Demand>, change: 1 | -1): void {
    const pending = [...sources]
    for (let demand = pending.pop(); demand; demand = pending.pop()) {
      const { followers, isWanted } = demand
      demand.followers = (followers ?? 0) + change
      const hasChanged = demand.isWanted !== isWanted
      if (hasChanged || followers === undefined) demand.onChange?.(demand.isWanted)
      if (hasChanged) for (const source of demand.sources) pending.push(source)
    }
  }
}

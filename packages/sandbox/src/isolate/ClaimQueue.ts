/**
 * The order in which turns get a VM. Run trees take turns, so that one with many children holds up no other. Within a
 * tree the deepest run goes first, so that what has begun finishes before more begins.
 */

export interface Claim {
  /** The id of the top run. */
  readonly tree: string
  /** How many ancestors the run has. */
  readonly depth: number
  /** The turn has had a thread, and gave it up while it waited for a child. */
  readonly returning: boolean
}

/** 0 is a top run whose turn has yet to begin. */
const rankOf = ({ depth, returning }: Claim): number => 2 * depth + Number(returning)

export class ClaimQueue<A extends Claim> {
  /** The tree that has waited longest is first. Each has its claims by rank, in order of arrival. */
  private readonly trees = new Map<string, Array<Set<A> | undefined>>()
  /** How many of the claims are of children. */
  children = 0

  add(claim: A): void {
    const ranks = this.trees.get(claim.tree) ?? []
    this.trees.set(claim.tree, ranks)
    ranks[rankOf(claim)] = (ranks[rankOf(claim)] ?? new Set<A>()).add(claim)
    if (claim.depth > 0) this.children++
  }

  remove(claim: A): void {
    const ranks = this.trees.get(claim.tree)
    if (!ranks?.[rankOf(claim)]?.delete(claim)) return
    if (claim.depth > 0) this.children--
    // The last rank is never empty, so it holds the tree's next claim.
    while (ranks.length > 0 && !ranks.at(-1)?.size) ranks.pop()
    if (ranks.length === 0) this.trees.delete(claim.tree)
  }

  get isEmpty(): boolean {
    return this.trees.size === 0
  }

  /** Removes the next claim, and sends its tree to the back. `preferBegun` passes over trees that have yet to begin. */
  take(preferBegun: boolean): A | undefined {
    const [tree, ranks] = (preferBegun ? this.firstBegun() : undefined) ?? this.trees.entries().next().value ?? []
    const [claim] = ranks?.at(-1) ?? []
    if (tree === undefined || ranks === undefined || claim === undefined) return undefined
    this.trees.delete(tree)
    this.trees.set(tree, ranks)
    this.remove(claim)
    return claim
  }

  private firstBegun() {
    for (const entry of this.trees) if (entry[1].length > 1) return entry
    return undefined
  }
}

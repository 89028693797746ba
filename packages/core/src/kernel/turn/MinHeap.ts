/** A binary heap that yields the lowest rank first, so that replaying a wide fan-out is not quadratic. */
export class MinHeap<A extends { readonly rank: number }> {
  private readonly items: Array<A> = []

  private rankAt(index: number): number {
    return this.items[index]?.rank ?? Infinity
  }

  peek(): A | undefined {
    return this.items[0]
  }

  push(item: A): void {
    let index = this.items.length
    for (let parent = (index - 1) >> 1; index > 0 && this.rankAt(parent) > item.rank; parent = (index - 1) >> 1) {
      this.items[index] = this.items[parent] as A
      index = parent
    }
    this.items[index] = item
  }

  pop(): A | undefined {
    const [first] = this.items
    const last = this.items.pop()
    if (last === undefined || this.items.length === 0) return first
    let index = 0
    for (;;) {
      const left = 2 * index + 1
      const child = this.rankAt(left + 1) < this.rankAt(left) ? left + 1 : left
      if (this.rankAt(child) >= last.rank) break
      this.items[index] = this.items[child] as A
      index = child
    }
    this.items[index] = last
    return first
  }
}

/** A binary heap that yields the earliest position first, so that replaying a wide fan-out is not quadratic. */
export class ByPosition<A extends { readonly position: number }> {
  private readonly items: Array<A> = []

  private positionAt(index: number): number {
    return this.items[index]?.position ?? Infinity
  }

  peek(): A | undefined {
    return this.items[0]
  }

  push(item: A): void {
    let index = this.items.length
    for (
      let parent = (index - 1) >> 1;
      index > 0 && this.positionAt(parent) > item.position;
      parent = (index - 1) >> 1
    ) {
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
      const child = this.positionAt(left + 1) < this.positionAt(left) ? left + 1 : left
      if (this.positionAt(child) >= last.position) break
      this.items[index] = this.items[child] as A
      index = child
    }
    this.items[index] = last
    return first
  }
}

/** Sorted sets of headers, filed under a group and a label. A shelf exists only while it holds something. */
import type { StreamHeader } from "@runfold/core"
import type * as Order from "effect/Order"
import * as RedBlackTree from "effect/RedBlackTree"

/** A place on a shelf. The store replaces `header` at each append, and refiles the slot only if its place changed. */
export interface Slot {
  header: StreamHeader
}

export type Shelf<Key> = RedBlackTree.RedBlackTree<Key, Slot>

export interface Place<Key> {
  readonly group: string
  readonly label: string
  readonly key: Key
}

export class Shelves<Key> {
  private readonly groups = new Map<string, Map<string, Shelf<Key>>>()

  /** `order` tells all keys apart. `placeOf` gives nothing for a header that is not filed here. */
  constructor(
    private readonly order: Order.Order<Key>,
    private readonly placeOf: (header: StreamHeader) => Place<Key> | undefined
  ) {}

  of(group: string): Iterable<Shelf<Key>> {
    return this.groups.get(group)?.values() ?? []
  }

  allGroups(): Iterable<string> {
    return this.groups.keys()
  }

  refile(slot: Slot, before: StreamHeader | undefined, after: StreamHeader | undefined): void {
    const from = before && this.placeOf(before)
    const to = after && this.placeOf(after)
    if (from && to && from.group === to.group && from.label === to.label && this.order(from.key, to.key) === 0) return
    if (from) this.change(from, (shelf) => this.without(shelf, from.key))
    if (to) this.change(to, (shelf) => RedBlackTree.insert(shelf, to.key, slot))
  }

  /** `removeFirst` compares keys by identity, so it needs the very key that was inserted. */
  private without(shelf: Shelf<Key>, key: Key): Shelf<Key> {
    const [found] = RedBlackTree.greaterThanEqual(shelf, key)
    return found ? RedBlackTree.removeFirst(shelf, found[0]) : shelf
  }

  private change({ group, label }: Place<Key>, update: (shelf: Shelf<Key>) => Shelf<Key>): void {
    const shelves = this.groups.get(group) ?? new Map<string, Shelf<Key>>()
    const shelf = update(shelves.get(label) ?? RedBlackTree.empty(this.order))
    if (RedBlackTree.size(shelf) > 0) shelves.set(label, shelf)
    else shelves.delete(label)
    if (shelves.size > 0) this.groups.set(group, shelves)
    else this.groups.delete(group)
  }
}

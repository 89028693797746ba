/** One run of the tree that a subscription follows. It keeps its `Progress` up to date at a cost that no sibling adds to. */
import * as Order from "effect/Order"
import * as SortedMap from "effect/SortedMap"
import { type Progress, textOf } from "./TreeCursor.ts"

/** Up to this many children get an entry each, so that a reconnect reads one record for each and not their parent's log. */
const FEW = 8

const NO_RANGES = SortedMap.empty<number, Progress | null>(Order.number)

/** A closed run is in no range, since its parent's log says that it is gone. */
const shareRange = (a: Progress | null, b: Progress | null): boolean =>
  a === null || b === null ? a === b : a.position === b.position && !a.isClosed && textOf(a) === textOf(b)

export class FollowedRun {
  readonly depth: number
  /** By id, in the order of their keys. */
  readonly children = new Map<string, FollowedRun>()
  key = 0
  position = 0
  leftBefore = 0
  isClosed = false
  /** As of the last `changed`. `null` once the run is followed no more, and stays only to end its neighbour's range. */
  progress: Progress | null = null
  private previous: FollowedRun | undefined
  private next: FollowedRun | undefined
  private last: FollowedRun | undefined
  /** The children that begin a range. It is persistent, so an earlier event's cursor can still be asked for. */
  private ranges = NO_RANGES
  private isRetired = false
  /** It is no longer among its parent's children. */
  private isGone = false

  constructor(
    readonly runId: string,
    readonly parent?: FollowedRun
  ) {
    this.depth = parent ? parent.depth + 1 : 0
  }

  /** Parents first, and siblings in order, which keeps those that are equally far together. */
  static readonly order = (a: FollowedRun, b: FollowedRun): number => a.depth - b.depth || a.key - b.key

  get isFollowed(): boolean {
    return !this.isRetired && !this.isClosed && !this.isGone
  }

  /** Its parent will never record its end. */
  get isLeft(): boolean {
    return this.key < (this.parent?.leftBefore ?? 0)
  }

  /** A child that is started again keeps its own children. The caller sets its position, and calls `changed`. */
  start(runId: string, key: number): FollowedRun {
    const child = this.children.get(runId) ?? new FollowedRun(runId, this)
    if (this.children.has(runId)) this.unlink(child)
    child.key = key
    child.isClosed = child.isRetired = child.isGone = false
    child.previous = this.last
    if (this.last) this.last.next = child
    this.last = child
    this.children.set(runId, child)
    return child
  }

  private unlink(child: FollowedRun): void {
    const { previous, next } = child
    if (previous) previous.next = next
    if (next) next.previous = previous
    else this.last = previous
    child.previous = child.next = undefined
    child.isGone = true
    this.children.delete(child.runId)
    this.ranges = SortedMap.remove(this.ranges, child.key)
    this.reconsider(next)
  }

  /** Whether the child begins a range, after it or the one before it has changed. */
  private reconsider(child: FollowedRun | undefined): void {
    if (child === undefined) return
    const { previous, progress, key } = child
    // What comes before the first entry is not followed, and one retired child can stand for those that come after it.
    if (child.isRetired && (previous?.isRetired ?? true)) return this.unlink(child)
    this.ranges =
      previous && shareRange(previous.progress, progress)
        ? SortedMap.remove(this.ranges, key)
        : SortedMap.set(this.ranges, key, progress)
  }

  /** Its parent has recorded its end. */
  close(): void {
    this.isClosed = true
    this.changed()
  }

  /** Follows the run no more, though its parent's log does not say that it has ended. */
  retire(): void {
    this.isRetired = true
    this.changed()
  }

  /** Yields the descendants that it had. */
  dropChildren(): Array<FollowedRun> {
    const dropped = [...this.children.values()].flatMap((child) => [child, ...child.dropChildren()])
    for (const run of dropped) run.isGone = true
    this.children.clear()
    this.last = undefined
    this.ranges = NO_RANGES
    return dropped
  }

  /** Takes the fields as they are now into the progress of this run and its ancestors. */
  changed(): void {
    const { parent, position, isClosed, children, next } = this
    const hasRanges = children.size > FEW
    if (children.size === 0) this.leftBefore = 0
    this.progress = this.isRetired
      ? null
      : {
          position,
          leftBefore: this.leftBefore,
          isClosed,
          hasRanges,
          children: hasRanges ? this.ranges : Array.from(children.values(), (run) => [run.key, run.progress] as const)
        }
    if (parent === undefined || this.isGone) return
    if (isClosed && children.size === 0) parent.unlink(this)
    else parent.reconsider(this)
    if (next && !next.isGone) parent.reconsider(next)
    parent.changed()
  }
}

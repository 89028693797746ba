/** Answers `list` and `claim` at a cost that depends on the answer, and not on how many other streams there are. */
import { type ClaimRequest, Headers, type StreamFilter, type StreamHeader } from "@runfold/core"
import * as Option from "effect/Option"
import * as Order from "effect/Order"
import * as RedBlackTree from "effect/RedBlackTree"
import { TopHeaders } from "./TopHeaders.ts"
import { type Shelf, Shelves, type Slot } from "./Shelves.ts"

type TimeKey = readonly [time: number, streamId: string]

const oldestFirst: Order.Order<TimeKey> = Order.make((a, b) => Order.number(a[0], b[0]) || Order.string(a[1], b[1]))

const createdKey = (header: Pick<StreamHeader, "createdAt" | "streamId">): TimeKey => [
  header.createdAt,
  header.streamId
]

const dueKey = (header: StreamHeader): TimeKey => [Headers.claimableAt(header) ?? Infinity, header.streamId]

/** Only a stream that is not backdated has `createdAt` below every time that its `updatedAt` is below. */
const isBackdated = (header: StreamHeader): boolean => header.updatedAt < header.createdAt

/** Streams with one label are alike to every filter on name, status, openness or having no parent. */
const labelOf = (header: StreamHeader): string =>
  `${header.name}\0${header.status}\0${+header.open}${+(header.parent === null)}${+isBackdated(header)}`

const mayMatch = (sample: StreamHeader, filter: StreamFilter): boolean =>
  (filter.name ?? sample.name) === sample.name &&
  (filter.status?.includes(sample.status) ?? true) &&
  (filter.open ?? sample.open) === sample.open &&
  (filter.parent !== null || sample.parent === null)

const sampleOf = (shelf: Shelf<TimeKey>): StreamHeader => Option.getOrThrow(RedBlackTree.first(shelf))[1].header

/** A prefix that more streams have is quicker to find in list order. */
const RARE_PREFIX = 5000

export class HeaderIndex {
  private readonly byKind = new Shelves(oldestFirst, (header) => ({
    group: header.kind,
    label: labelOf(header),
    key: createdKey(header)
  }))
  private readonly byParent = new Shelves(oldestFirst, (header) =>
    header.parent === null ? undefined : { group: header.parent, label: "", key: createdKey(header) }
  )
  private readonly byRoot = new Shelves(oldestFirst, (header) =>
    header.root === header.streamId ? undefined : { group: header.root, label: "", key: createdKey(header) }
  )
  private readonly byId = new Shelves(Order.string, ({ kind, streamId }) => ({ group: kind, label: "", key: streamId }))
  private readonly byDue = new Shelves(oldestFirst, (header) =>
    Headers.claimableAt(header) === null ? undefined : { group: header.route, label: header.name, key: dueKey(header) }
  )
  private readonly all = [this.byKind, this.byParent, this.byRoot, this.byId, this.byDue]

  constructor(private readonly headerOf: (streamId: string) => StreamHeader | undefined) {}

  refile(slot: Slot, before: StreamHeader | undefined, after: StreamHeader | undefined): void {
    for (const shelves of this.all) shelves.refile(slot, before, after)
  }

  list(filter: StreamFilter): ReadonlyArray<StreamHeader> {
    const top = new TopHeaders(Headers.listOrder, filter.limit)
    const offer = (header: StreamHeader) => !Headers.matchesFilter(header, filter) || top.offer(header)
    const scan = (shelf: Shelf<TimeKey>, createdBefore = Infinity) => {
      const start: TimeKey = filter.after ? createdKey(filter.after) : [Infinity, ""]
      const below = Order.min(oldestFirst)(start, [createdBefore, ""])
      for (const [, slot] of RedBlackTree.lessThanReversed(shelf, below)) if (!offer(slot.header)) return
    }

    if (typeof filter.parent === "string") {
      for (const shelf of this.byParent.of(filter.parent)) scan(shelf)
    } else if (filter.root !== undefined) {
      const top = this.headerOf(filter.root)
      if (top) offer(top)
      for (const shelf of this.byRoot.of(filter.root)) scan(shelf)
    } else {
      const few = filter.dueBy === undefined ? this.withRarePrefix(filter) : this.dueBy(filter.dueBy)
      if (few) for (const header of few) offer(header)
      else {
        for (const shelf of this.byKind.of(filter.kind)) {
          const sample = sampleOf(shelf)
          if (mayMatch(sample, filter)) scan(shelf, isBackdated(sample) ? undefined : filter.updatedBefore)
        }
      }
    }
    return top.result()
  }

  claimable(request: ClaimRequest): ReadonlyArray<StreamHeader> {
    const top = new TopHeaders(Order.mapInput(oldestFirst, dueKey), request.limit)
    for (const route of new Set(request.routes)) {
      for (const shelf of this.byDue.of(route)) {
        // One shelf has one route and name, so the first stream that does not match is not due, nor are the rest.
        for (const [, { header }] of shelf) if (!Headers.matchesClaim(header, request) || !top.offer(header)) break
      }
    }
    return top.result()
  }

  private *dueBy(time: number): Iterable<StreamHeader> {
    for (const route of this.byDue.allGroups()) {
      for (const shelf of this.byDue.of(route)) {
        for (const [[at], { header }] of shelf) {
          if (at > time) break
          yield header
        }
      }
    }
  }

  private withRarePrefix({ kind, idPrefix }: StreamFilter): ReadonlyArray<StreamHeader> | undefined {
    if (idPrefix === undefined) return undefined
    const found: Array<StreamHeader> = []
    for (const shelf of this.byId.of(kind)) {
      for (const [streamId, { header }] of RedBlackTree.greaterThanEqual(shelf, idPrefix)) {
        if (!streamId.startsWith(idPrefix)) break
        if (found.push(header) > RARE_PREFIX) return undefined
      }
    }
    return found
  }
}

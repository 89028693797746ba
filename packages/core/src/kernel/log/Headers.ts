/** The header rules of the `EventStore` port as pure functions, for stores that have no query language to say them in. */
import type { AppendRequest, ClaimRequest, StreamFilter, StreamHeader, StreamIdentity, StreamIndex } from "./Stream.ts"

/** Spelt out, so that every header has one shape and is quick to copy. */
const headerOf = (given: StreamIdentity & StreamIndex, request: AppendRequest, after: number, updatedAt: number) => ({
  streamId: request.streamId,
  kind: given.kind,
  name: given.name,
  parent: given.parent,
  root: given.root,
  createdAt: given.createdAt,
  status: given.status,
  open: given.open,
  held: given.held,
  route: given.route,
  dueAt: given.dueAt,
  leaseUntil: given.leaseUntil,
  owner: given.owner,
  incarnation: request.incarnation,
  version: after + request.records.length,
  updatedAt
})

/** The header after an append, or `undefined` if the append conflicts. */
export const afterAppend = (header: StreamHeader | undefined, request: AppendRequest): StreamHeader | undefined => {
  const { incarnation, expect, records, now } = request
  if (expect._tag === "New") return header ? undefined : headerOf(expect.header, request, 0, now)
  if (header?.incarnation !== incarnation) return undefined
  if (expect._tag === "Exact" ? header.version !== expect.version : !header.open) return undefined
  const next = headerOf(header, request, header.version, records.length > 0 ? now : header.updatedAt)
  if (request.patch === undefined) return next
  const { wakeAt, ...fields } = request.patch
  Object.assign(next, fields)
  if (wakeAt !== undefined) next.dueAt = Math.min(wakeAt, header.dueAt ?? wakeAt)
  return next
}

/** The time from which a claim takes the stream, or `null` for never. */
export const claimableAt = ({ held, dueAt, leaseUntil }: StreamIndex): number | null =>
  held || dueAt === null ? null : Math.max(dueAt, leaseUntil ?? dueAt)

export const matchesClaim = (header: StreamHeader, request: ClaimRequest): boolean =>
  (claimableAt(header) ?? Infinity) <= request.now &&
  request.routes.includes(header.route) &&
  (request.name === undefined || header.name === request.name) &&
  !request.exceptNames?.includes(header.name)

type ListKey = Pick<StreamHeader, "createdAt" | "streamId">

/** The order of `list`, as a comparison for `sort`. */
export const listOrder = (a: ListKey, b: ListKey): number =>
  b.createdAt - a.createdAt || (a.streamId < b.streamId ? 1 : a.streamId > b.streamId ? -1 : 0)

export const matchesFilter = (header: StreamHeader, filter: StreamFilter): boolean =>
  header.kind === filter.kind &&
  (filter.name === undefined || header.name === filter.name) &&
  (filter.status === undefined || filter.status.includes(header.status)) &&
  (filter.parent === undefined || header.parent === filter.parent) &&
  (filter.root === undefined || header.root === filter.root) &&
  (filter.open === undefined || header.open === filter.open) &&
  (filter.idPrefix === undefined || header.streamId.startsWith(filter.idPrefix)) &&
  (filter.updatedBefore === undefined || header.updatedAt < filter.updatedBefore) &&
  (filter.dueBy === undefined || (claimableAt(header) ?? Infinity) <= filter.dueBy) &&
  (filter.after === undefined || listOrder(filter.after, header) < 0)

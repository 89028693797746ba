import type { Slice } from "../Protocol.ts"

/** A start past the end gives the last items. */
export const slice = <A, B>(all: ReadonlyArray<A>, wanted: number, count: number, view: (item: A) => B): Slice<B> => {
  const from = Math.max(0, Math.min(wanted, all.length - count))
  return { total: all.length, from, items: all.slice(from, from + count).map(view) }
}

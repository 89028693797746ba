import type { StreamHeader } from "@runfold/core"

/** The first headers in an order, out of all that are offered. */
export class TopHeaders {
  private readonly headers: Array<StreamHeader> = []
  /** Whatever comes after this one cannot get in. */
  private cutoff: StreamHeader | undefined

  constructor(
    private readonly order: (a: StreamHeader, b: StreamHeader) => number,
    private readonly limit: number
  ) {}

  /** `false` if the header is too late in the order, so that a sorted source can stop. */
  offer(header: StreamHeader): boolean {
    if (this.limit === 0 || (this.cutoff && this.order(header, this.cutoff) > 0)) return false
    if (this.headers.push(header) >= 2 * this.limit) this.cutoff = this.result().at(-1)
    return true
  }

  result(): ReadonlyArray<StreamHeader> {
    this.headers.sort(this.order).splice(this.limit)
    return this.headers
  }
}

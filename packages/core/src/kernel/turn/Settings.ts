/** What a turn is told as it begins. */
import type { Limits } from "../Limits.ts"
import type { Parked } from "./Protocol.ts"

export interface TurnSettings {
  /** The `id` of the turn's `TurnStarted`. A turn with none is a dry replay: it appends nothing, and starts nothing. */
  readonly turnId: string | undefined
  readonly limits: Limits
  readonly leaseMs: number
  /** The keys that this process has for secrets. */
  readonly keyIds: ReadonlyArray<string>
  /** The owner before this one had not let go. */
  readonly afterTakeover: boolean
  /** Children get a turn even if they are not due. */
  readonly deep: boolean
  /** The turn only puts a new run in the queues of its quotas, and leaves its code to a worker. */
  readonly onlyQueues?: boolean
  /** The code is to be left waiting if the run pauses. */
  readonly parks?: boolean
  /** What the turn before has left of it. */
  readonly parked?: Parked | undefined
}

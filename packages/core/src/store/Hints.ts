/** Adds to a store's own change hints an immediate one for every append made through it, and a poll beneath both. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { HostService } from "../Host.ts"
import { after, appendVia, directAppendOf, untilClosed } from "./Calls.ts"
import type { AppendRequest, EventStoreService } from "./EventStore.ts"

export interface HintedStore extends EventStoreService {
  readonly watch: NonNullable<EventStoreService["watch"]>
  /** `at` is when a stream comes due, if that is known. */
  readonly watchDue: (onDue: (at?: number) => void) => Effect.Effect<void, never, Scope.Scope>
}

/** When an append makes its stream claimable. One that takes a lease does not. */
const dueAfter = ({ expect, patch }: AppendRequest): number | undefined => {
  const index = expect._tag === "New" ? expect.header : patch
  return typeof index?.leaseUntil === "number" ? undefined : (patch?.wakeAt ?? index?.dueAt ?? undefined)
}

/** By identity: a copy of such a store may have replaced an operation. */
const hinted = new WeakSet<EventStoreService>()

export const withHints = (store: EventStoreService): HintedStore => {
  if (hinted.has(store)) return store as HintedStore
  const watchers = new Map<string, Set<(version?: number) => void>>()
  const dueWatchers = new Set<(at?: number) => void>()
  const notify = (request: AppendRequest, version: number): number => {
    if (request.records.length > 0) watchers.get(request.streamId)?.forEach((onChange) => onChange(version))
    const at = dueAfter(request)
    if (at !== undefined) dueWatchers.forEach((onDue) => onDue(at))
    return version
  }
  const direct = directAppendOf(store)
  const result: HintedStore = {
    append: direct
      ? appendVia((request, done) =>
          direct(request, (exit) =>
            done(exit._tag === "Success" ? after(() => notify(request, exit.value), exit) : exit)
          )
        )
      : (request) => Effect.map(store.append(request), (version) => notify(request, version)),
    read: (streamId, options) => store.read(streamId, options),
    list: (filter) => store.list(filter),
    claim: (request) => store.claim(request),
    remove: (stream) => store.remove(stream),
    watch: (streamId, onChange) => {
      const own = untilClosed(() => {
        const set = watchers.get(streamId) ?? new Set()
        watchers.set(streamId, set.add(onChange))
        return () => void (set.delete(onChange) && set.size === 0 && watchers.delete(streamId))
      })
      return store.watch ? Effect.zipRight(own, store.watch(streamId, onChange)) : own
    },
    watchDue: (onDue) =>
      untilClosed(() => {
        dueWatchers.add(onDue)
        return () => void dueWatchers.delete(onDue)
      }).pipe(Effect.zipRight(store.watchDue?.(() => onDue()) ?? Effect.void))
  }
  hinted.add(result)
  return result
}

/** Wakes one waiter. A ring that comes while nobody waits is kept for the next wait. */
export class Bell {
  private rung = false
  private waiter: (() => void) | undefined

  readonly ring = (): void => {
    this.rung = true
    this.waiter?.()
  }

  /** Forgets earlier rings. Call it just before looking at whatever they are about. */
  clear(): void {
    this.rung = false
  }

  readonly wait: Effect.Effect<void> = Effect.async((resume) => {
    const answer = () => {
      this.rung = false
      this.waiter = undefined
      resume(Effect.void)
    }
    if (this.rung) answer()
    else this.waiter = answer
  })

  /** Until a ring, or for `ms` of real time. */
  waitAtMost(host: HostService, ms: number): Effect.Effect<void> {
    return Effect.suspend(() => Effect.ensuring(this.wait, Effect.sync(host.after(ms, this.ring))))
  }
}

/** An Effect that waits until the stream may have changed. */
export const changesOf = (
  env: { readonly store: HintedStore; readonly host: HostService; readonly pollMs: number },
  streamId: string
): Effect.Effect<Effect.Effect<void>, never, Scope.Scope> =>
  Effect.suspend(() => {
    const bell = new Bell()
    return Effect.as(env.store.watch(streamId, bell.ring), bell.waitAtMost(env.host, env.pollMs))
  })

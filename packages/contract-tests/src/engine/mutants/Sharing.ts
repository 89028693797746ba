/** Engines whose quotas, priorities or spawns do not hold. */
import { MemoryStore } from "@runfold/adapter-memory"
import { Quota, type SubmitOptions } from "@runfold/core"
import * as Effect from "effect/Effect"
import { eventsOf } from "../../rig/Link.ts"
import * as Sharing from "../rules/Sharing.ts"
import { misreads, miswrites, mutant, type Mutation } from "./Mutation.ts"

/** Each engine keeps the streams of this kind to itself. */
const keepsToItself = (kind: string) => (): Mutation => {
  const own = Effect.runSync(MemoryStore.make)
  return {
    store: (shared) => {
      const storeOf = (streamId: string) => (streamId.startsWith(`${kind}/`) ? own : shared)
      return {
        append: (request) => storeOf(request.streamId).append(request),
        read: (streamId, options) => storeOf(streamId).read(streamId, options),
        remove: (stream) => storeOf(stream.streamId).remove(stream)
      }
    }
  }
}

const submitsWith = (changed: SubmitOptions): Mutation => ({
  engine: ({ engine }) => ({
    submit: (workflow, input, options) => engine.submit(workflow, input, { ...options, ...changed })
  })
})

export const sharing = [
  mutant("each engine counts a quota by itself", [Sharing.concurrencyHolds], keepsToItself("quota")),
  mutant(
    "a rate lets one more through",
    [Sharing.rateHolds],
    submitsWith({ quota: Quota.make("provider", { rate: { max: 3, per: "1 minute" } }) })
  ),
  mutant(
    "a terminated run keeps its permit",
    [Sharing.anyEndReturnsPermits],
    miswrites((request) =>
      eventsOf(request).some(({ _tag }) => _tag === "RunTerminated")
        ? { ...request, patch: { ...request.patch, dueAt: null } }
        : request
    )
  ),
  mutant(
    "a new owner does not know of the attempt's permit",
    [Sharing.takeoverReturnsAttemptPermits],
    misreads((event) => event._tag === "PermitRequested" && event.forStep !== undefined && { _tag: "PermitWithdrawn" })
  ),
  mutant("an idle key's ledger stays", [Sharing.idleKeysTakeNoSpace], {
    store: (store) => ({
      remove: (stream) => (stream.streamId.startsWith("quota/") ? Effect.void : store.remove(stream))
    })
  }),
  mutant(
    "a fork counts as admitted",
    [Sharing.forksCopyNoPermit],
    misreads((event) => event._tag === "RunCreated" && event.runId === "fork" && { quotas: undefined })
  ),
  mutant("each engine has its own order of quotas", [Sharing.deadlocksAreRefused], keepsToItself("quota-nesting")),
  mutant("a quota is passed over unchecked", [Sharing.badQuotasAreRefused], submitsWith({ quota: undefined })),
  mutant("priority is ignored", [Sharing.priorityOrdersDueRuns], submitsWith({ priority: undefined })),
  mutant("a spawn that is made again starts another run", [Sharing.spawnStartsOnce], {
    store: (store) => ({
      append: (request) =>
        Effect.tapError(store.append(request), () =>
          request.expect._tag === "New"
            ? Effect.ignore(store.append({ ...request, streamId: `${request.streamId}-again` }))
            : Effect.void
        )
    })
  })
]

/** Faults that one instance alone does not show. */
import type { StreamPage } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { mutant } from "./Mutation.ts"
import { checkThenWrite } from "./Writing.ts"

export const sharingMutants = [
  mutant(
    "only its own instance knows of a reservation",
    ["sharing: claims by several instances never share a stream"],
    (store) => {
      const reserved = new Set<string>()
      return {
        claim: (request) =>
          Effect.map(store.list({ kind: "run", dueBy: request.now, limit: 1000 }), (due) => {
            const chosen = due.filter(({ streamId }) => !reserved.has(streamId)).slice(0, request.limit)
            for (const { streamId } of chosen) reserved.add(streamId)
            return chosen
          })
      }
    }
  ),
  mutant(
    "a heartbeat stays in its instance's memory",
    ["sharing: what was acknowledged is there after the store is closed and opened again"],
    (store) => {
      const patches = new Map<string, object | undefined>()
      return {
        append: (request) => {
          if (request.records.length > 0) return store.append(request)
          patches.set(request.streamId, request.patch)
          return store.append({ ...request, patch: {} })
        },
        read: (streamId, options) =>
          Effect.map(
            store.read(streamId, options),
            Option.map((page) => ({ ...page, header: { ...page.header, ...patches.get(streamId) } }))
          )
      }
    }
  ),
  mutant(
    "reads come from a cache that only its own writes clear",
    ["sharing: a read has every append and removal that another instance acknowledged"],
    (store) => {
      const cache = new Map<string, Option.Option<StreamPage>>()
      const clearing = <A, E>(write: Effect.Effect<A, E>) => Effect.tap(write, () => cache.clear())
      return {
        append: (request) => clearing(store.append(request)),
        remove: (stream) => clearing(store.remove(stream)),
        claim: (request) => clearing(store.claim(request)),
        read: (streamId, options) =>
          Effect.map(store.read(streamId, options), (page) => {
            const key = JSON.stringify([streamId, options])
            if (!cache.has(key)) cache.set(key, page)
            return cache.get(key) ?? page
          })
      }
    }
  ),
  mutant(
    "the lock around an append is its own instance's",
    ["sharing: eight instances append at once, and only true conflicts fail"],
    (store) => {
      const lock = Effect.unsafeMakeSemaphore(1).withPermits(1)
      const append = checkThenWrite(store)
      return { append: (request) => lock(append(request)) }
    }
  )
]

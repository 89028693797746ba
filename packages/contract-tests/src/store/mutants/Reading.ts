/** Faults in `read`, in how texts are kept, and in hints. */
import type { StreamPage } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Scope from "effect/Scope"
import { INCARNATION, newHeader } from "../Driver.ts"
import { appending, type Fault, mutant, reading } from "./Mutation.ts"

/** Files each stream under a key that is made from its id. */
const keyedBy =
  (keyOf: (streamId: string) => string): Fault =>
  (store) => ({
    append: (request) => store.append({ ...request, streamId: keyOf(request.streamId) }),
    read: (streamId, options) =>
      Effect.map(
        store.read(keyOf(streamId), options),
        Option.map((page) => ({ ...page, header: { ...page.header, streamId } }))
      )
  })

const exactIds = ["ids are compared exactly, whatever they look like, up to 1,024 bytes"]

export const readingMutants = [
  mutant("an absent stream reads as an empty one", ["read: a stream that does not exist is None"], (store) => ({
    read: (streamId, options) => {
      const header = { ...newHeader(streamId), streamId, incarnation: INCARNATION, version: 0, updatedAt: 0 }
      return Effect.map(
        store.read(streamId, options),
        Option.orElseSome((): StreamPage => ({ header, records: [] }))
      )
    }
  })),
  mutant(
    "reads are shuffled",
    ["read: records come in order, from the position above `after`"],
    reading((page) => ({ ...page, records: page.records.toSorted() }))
  ),
  mutant(
    "a limit of 0 is no limit",
    ["read: a page has at most `limit` records, and 0 reads the header alone"],
    (store) => ({
      read: (streamId, { after, limit }) => store.read(streamId, { after, limit: limit || Infinity })
    })
  ),
  mutant(
    "a read at the end finds no stream",
    ["read: at or past the end there is the header and no record"],
    (store) => ({
      read: (streamId, options) =>
        Effect.map(
          store.read(streamId, options),
          Option.filter(({ header }) => options.after < header.version)
        )
    })
  ),
  mutant(
    "records are kept as parsed JSON",
    ["read: a record comes back unchanged, character for character"],
    appending(({ records }) => ({ records: records.map((text) => JSON.stringify(JSON.parse(text))) }))
  ),
  mutant(
    "records are cut at 16 MiB",
    ["read: a record of 17 MiB and an append of 20,000 records come back whole"],
    appending(({ records }) => ({ records: records.map((text) => text.slice(0, 2 ** 24)) }))
  ),
  mutant(
    "a header is one object that appends change",
    ["read: a page is not changed by later appends, nor the store by the caller's array"],
    (store) => {
      const given: Array<StreamPage> = []
      return {
        read: (streamId, options) =>
          Effect.tap(store.read(streamId, options), (page) => given.push(...Option.toArray(page))),
        append: (request) =>
          Effect.tap(store.append(request), (version) => {
            for (const { header } of given) if (header.streamId === request.streamId) Object.assign(header, { version })
          })
      }
    }
  ),
  mutant(
    "ids ignore case",
    exactIds,
    keyedBy((id) => id.toLowerCase())
  ),
  mutant(
    "ids are normalized as Unicode",
    exactIds,
    keyedBy((id) => id.normalize())
  ),
  mutant(
    "ids are cut at 1,000 characters",
    exactIds,
    keyedBy((id) => id.slice(0, 1000))
  ),
  mutant(
    "names are cut at 255 characters",
    ["other header texts are kept and compared exactly, up to 4,096 bytes"],
    appending(
      ({ expect }) =>
        expect._tag === "New" && {
          expect: { _tag: "New", header: { ...expect.header, name: expect.header.name.slice(0, 255) } }
        }
    )
  ),
  mutant(
    "a watcher hears the versions of every stream",
    ["watch: works on a stream that does not exist yet, and gives only that stream's versions"],
    (store) => {
      const watchers = new Set<(version: number) => void>()
      return {
        append: (request) => Effect.tap(store.append(request), (version) => watchers.forEach((tell) => tell(version))),
        watch: (_, onChange) =>
          Effect.acquireRelease(
            Effect.sync(() => watchers.add(onChange)),
            () => Effect.sync(() => watchers.delete(onChange))
          )
      }
    }
  ),
  mutant("a watch outlives its scope", ["watch: hints stop when the scope closes"], (store) => ({
    watchDue: (onDue) =>
      Effect.flatMap(Scope.make(), (forever) => Scope.extend(store.watchDue?.(onDue) ?? Effect.void, forever))
  }))
]

/** The outlines of pinned graph definitions, which never change. */
import { Definitions, type Pin } from "@runfold/core"
import { Graph } from "@runfold/graph"
import * as Cache from "effect/Cache"
import * as Data from "effect/Data"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"

export const makeGraphs = Effect.gen(function* () {
  const definitions = yield* Definitions
  const outlines = yield* Cache.makeWith({
    capacity: 16,
    timeToLive: (exit) => (Exit.isSuccess(exit) ? Duration.infinity : Duration.zero),
    lookup: ([name, version]: readonly [string, string]) =>
      Effect.flatMap(definitions.getDefinition(name, version), Graph.outline)
  })
  return { of: ({ workflow, version }: Pin) => outlines.get(Data.tuple(workflow, version)) }
})

import { MemoryStore } from "@runfold/adapter-memory"
import { EventStore } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { runEventStoreContractTests } from "../../src/index.ts"

// One store behind every build of the layer, as engines share it. Each store mutant is this with one fault.
runEventStoreContractTests(() => Layer.succeed(EventStore, Effect.runSync(MemoryStore.make)), {
  name: "MemoryStore",
  reopen: (layer) => layer
})

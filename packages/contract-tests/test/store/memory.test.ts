import { MemoryStore } from "@runfold/adapter-memory"
import { runEventStoreContractTests } from "../../src/index.ts"

runEventStoreContractTests(MemoryStore.layer(), { name: "MemoryStore" })

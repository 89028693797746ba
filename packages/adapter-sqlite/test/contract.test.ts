import { runEventStoreContractTests } from "@runfold/contract-tests"
import { SqliteStore } from "../src/index.ts"
import { newFile } from "./Support.ts"

runEventStoreContractTests(() => SqliteStore.layer({ filename: newFile() }), { reopen: (layer) => layer })

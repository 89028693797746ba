import { runEventStoreContractTests } from "@runfold/contract-tests"
import { FsStore } from "../src/index.ts"
import { temporaryFolder } from "./support/kit.ts"

runEventStoreContractTests(() => FsStore.layer({ directory: temporaryFolder() }), { reopen: (layer) => layer })

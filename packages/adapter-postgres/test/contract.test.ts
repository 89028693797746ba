import { runEventStoreContractTests } from "@runfold/contract-tests"
import { describe } from "vitest"
import { PostgresStore } from "../src/index.ts"
import * as T from "./support.ts"

describe.runIf(T.hasPostgres())("PostgresStore", () => {
  const postgres = T.usePostgres()
  runEventStoreContractTests(() => PostgresStore.layer({ url: postgres.url, schema: T.uniqueName() }), {
    reopen: (layer) => layer
  })
})

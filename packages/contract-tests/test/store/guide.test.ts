import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { runEventStoreContractTests, runWorkflowEngineContractTests } from "../../src/index.ts"

const guide = readFileSync(new URL("../../../../docs/adapters.md", import.meta.url), "utf8")
const [, example] = /```ts\n(.*?)```/s.exec(guide)

// Inside the package, so that its imports resolve.
const folder = mkdtempSync(fileURLToPath(new URL(".guide-", import.meta.url)))
writeFileSync(join(folder, "MapStore.ts"), example.replaceAll('"runfold/', '"@runfold/'))
const { MapStore } = await import(join(folder, "MapStore.ts")).finally(() => rmSync(folder, { recursive: true }))

runEventStoreContractTests(() => new MapStore(), { name: "The guide's store", reopen: (store) => store })
runWorkflowEngineContractTests(() => new MapStore(), { name: "An engine on the guide's store" })

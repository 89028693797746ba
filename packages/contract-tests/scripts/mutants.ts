/** `pnpm mutants`: prints which rules catch each broken store and engine. Fails on a survivor, or a rule with no mutant. */
import * as Effect from "effect/Effect"
import { engineSuite } from "../src/engine/EngineSuite.ts"
import { engineMutants } from "../src/engine/mutants/index.ts"
import { mutantReport } from "../src/Mutant.ts"
import { storeMutants } from "../src/store/mutants/index.ts"
import { storeSuite } from "../src/store/StoreSuite.ts"

for (const report of [mutantReport(storeSuite(true), storeMutants), mutantReport(engineSuite, engineMutants)]) {
  const { passed, text } = await Effect.runPromise(report)
  console.log(`${text}\n`)
  if (!passed) process.exitCode = 1
}

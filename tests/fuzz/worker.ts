/** Checks the inputs that `main.ts` names, in a process that it can kill and whose heap is capped. */
import { verdictOf } from "./Target.ts"
import { targets } from "./Targets.ts"

process.on("message", async ({ name, seed }) => process.send(await verdictOf(targets[name], seed)))
process.on("disconnect", () => process.exit())
process.send("ready")

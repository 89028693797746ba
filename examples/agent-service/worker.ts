/** Runs the agent. Start as many as you like, and kill any of them at any time. */
import { createRunfold } from "@runfold/async"
import { Agent } from "./agent.ts"

const { RUNFOLD_STORE = "sqlite:.runfold/agent-service.db" } = process.env

const runfold = await createRunfold({ store: RUNFOLD_STORE, workflows: [Agent], worker: true })
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void runfold.close())
console.log(`Worker ${process.pid} is taking runs`)

import { DBOS, DBOSClient } from "@dbos-inc/dbos-sdk"

/** Launching recovers what a dead process left. */
export const open = async ({ url }, last) => {
  const workflow = DBOS.registerWorkflow(
    async (steps, hold) => {
      for (let n = 0; n < steps; n++) await DBOS.runStep(async () => ({ n }), { name: `step-${n}` })
      if (hold) await DBOS.runStep(() => last(DBOS.stepStatus.cancelSignal), { name: "last" })
    },
    { name: "steps" }
  )
  DBOS.setConfig({ name: "bench", systemDatabaseUrl: url, systemDatabasePoolSize: 20, logLevel: "error" })
  await DBOS.launch()
  const run = async (workflowID, steps, hold) =>
    (await DBOS.startWorkflow(workflow, { workflowID })(steps, hold)).getResult()
  return { run, hold: (id, steps) => run(id, steps, true).catch(() => {}) }
}

export const client = async ({ url }) => {
  const connected = await DBOSClient.create({ systemDatabaseUrl: url })
  await connected.getWorkflow("held")
  return { cancel: (id) => connected.cancelWorkflow(id) }
}

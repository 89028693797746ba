/** An approval plugin. Decisions are the host's own state, here a file each; the handler only looks them up. */
import { type DurablePlugin, SuspendIsolate } from "@runfold/sandbox"
import { createHash } from "node:crypto"
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs"
import { join } from "node:path"

export const makeApprovals = (directory: string) => {
  mkdirSync(directory, { recursive: true })
  // Step ids come from deployed code, so they never become part of a path.
  const fileOf = (instanceId: string, stepId: string) =>
    join(
      directory,
      createHash("sha256")
        .update(JSON.stringify([instanceId, stepId]))
        .digest("hex")
    )

  const plugin: DurablePlugin = {
    id: "approvals",
    shim: `
      import { operation } from "durable-workflows:internal"
      export const approve = (question) => operation("approve", question)`,
    handlers: {
      approve: ({ instanceId, stepId, payload: [question] }) => {
        const file = fileOf(instanceId, stepId)
        if (!existsSync(file)) throw new SuspendIsolate({ question })
        return readFileSync(file, "utf8") === "approved"
      }
    }
  }

  /** Answers `false` if there was a decision already. */
  const decide = (instanceId: string, stepId: string, approved: boolean): boolean => {
    const file = fileOf(instanceId, stepId)
    if (existsSync(file)) return false
    writeFileSync(`${file}.new`, approved ? "approved" : "rejected", { flush: true })
    renameSync(`${file}.new`, file)
    return true
  }

  return { plugin, decide }
}

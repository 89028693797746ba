import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { onTestFinished } from "vitest"

/** A path in a folder that is deleted after the test. */
export const newFile = (name = "runs.db") => {
  const folder = mkdtempSync(join(tmpdir(), "runfold-sqlite-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return join(folder, name)
}

import { spawnSync } from "node:child_process"
import { fileURLToPath } from "node:url"
import { expect, it } from "vitest"

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url))

it("infers the services and errors of steps and workflows", () => {
  const tsc = pathOf("../../../node_modules/.bin/tsc")
  const { status, stdout } = spawnSync(tsc, ["-p", pathOf("fixtures/inference")], { encoding: "utf8" })
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" })
})

/** What a user does with an installed Runfold. The code is the manual's own. */
import assert from "node:assert/strict"
import { execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { blocksOf } from "../support/docs.ts"

/** `prefix` is `runfold/` for the root package, and `@runfold/` for the separate ones. */
export const checksIn = (cwd, prefix, env) => {
  const write = (name, code) => writeFileSync(join(cwd, name), code.replaceAll('"runfold/', `"${prefix}`))
  const bin = (name) => join(cwd, "node_modules/.bin", name)
  const run = (file, ...args) =>
    execFileSync(file, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] })
  const compile = (file) =>
    run(bin("tsc"), "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2023", "--types", "node", file)

  return {
    "an Effect application type-checks and runs on SQLite": () => {
      const [code] = blocksOf("README.md", "ts")
      write("app.ts", code)
      compile("app.ts")
      assert.equal(run("node", "app.js").trim(), /\/\/ Prints: (.*)/.exec(code)[1])
    },

    "durableWorkflows runs sandboxed code": () => {
      write("sandbox.ts", blocksOf("docs/sandbox.md", "ts")[0])
      compile("sandbox.ts")
      assert.match(run("node", "sandbox.js"), /status: 'completed'[^]*paid: true/)
    },

    "runfold run runs a graph": () => {
      write("hello.yaml", "name: hello\ndescription: Greets\nnodes:\n  - id: greet\n    bash: echo hello\n")
      run(bin("runfold"), "run", "hello.yaml", "--id", "greeting")
      const { status, steps } = JSON.parse(run(bin("runfold"), "show", "greeting", "--json"))
      assert.equal(status, "completed")
      assert.match(JSON.stringify(steps[0].output), /hello/)
    },

    "runfold ui serves its page": async () => {
      const ui = spawn(bin("runfold"), ["ui", "--port", "0"], { cwd, env, stdio: ["ignore", "pipe", "inherit"] })
      try {
        const [line] = await Promise.race([once(createInterface(ui.stdout), "line"), once(ui, "exit")])
        const url = new URL(/http:\S+/.exec(line)[0])
        const page = await (await fetch(url)).text()
        const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], url))
        assert.match(script.headers.get("content-type"), /javascript/)
        assert.ok((await script.text()).length > 10_000)
      } finally {
        ui.kill()
      }
    },

    "the adapter of the guide passes the contract suites": () => {
      const blocks = blocksOf("docs/adapters.md", "ts")
      write(
        "MapStore.ts",
        blocks.find((code) => code.includes("class MapStore"))
      )
      const suites = blocks.find((code) => code.includes("runEventStoreContractTests("))
      write(
        "MapStore.test.ts",
        suites.replace(/^declare const MapStore.*$/m, 'import { MapStore } from "./MapStore.ts"')
      )
      const { numPassedTests, numTotalTests } = JSON.parse(run(bin("vitest"), "run", "--reporter=json"))
      assert.ok(numPassedTests > 40 && numPassedTests === numTotalTests)
    }
  }
}

/** What a user does with an installed Runfold, by the sentence that each check prints. Most of the code is the manual's own. */
import assert from "node:assert/strict"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { blocksOf } from "../support/docs.ts"
import { hasPostgres, startPostgres } from "../support/postgres.ts"
import { env } from "./Project.ts"

export const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8")

/** Type-checks the code and runs it, and answers with what it printed. */
const execute = (project, name, code, ...args) => {
  project.write(`${name}.ts`, code)
  assert.equal(project.compile(`${name}.ts`), "")
  return project.run("node", `${name}.js`, ...args).trim()
}

const printsWhatItSays = (project, name, code, ...args) =>
  assert.equal(execute(project, name, code, ...args), /\/\/ Prints: (.*)/.exec(code)[1])

const effectVersions = (project) =>
  project.copiesOf("effect").map((folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).version[0])

const readmeInEffect = () => blocksOf("README.md", "ts").find((code) => code.includes("Workflow.make("))

export const oneEffect = {
  "there is one copy of Effect": (project) => assert.deepEqual(effectVersions(project), ["3"])
}

export const asyncCode = {
  "an async application type-checks and runs on SQLite": (project) =>
    printsWhatItSays(project, "async", fixture("async.ts"))
}

export const effectCode = {
  "an Effect application type-checks and runs on SQLite": (project) =>
    printsWhatItSays(project, "app", readmeInEffect()),

  "an SQL step writes through the application's client": (project) =>
    printsWhatItSays(project, "sql", blocksOf("docs/sql.md", "ts")[0]),

  "durableWorkflows runs sandboxed code": (project) =>
    assert.match(
      execute(project, "sandbox", blocksOf("docs/sandbox.md", "ts")[0]),
      /status: 'completed'[^]*paid: true/
    ),

  "type errors point the right way": (project) => {
    const code = fixture("mistakes.ts")
    project.write("mistakes.ts", code)
    const errors = project.compile("--noEmit", "mistakes.ts").split(/^(?=mistakes\.ts\()/m)
    const expected = code.split("\n").flatMap((line, index) => {
      const [, words] = /\/\/ Says: (.*)/.exec(line) ?? []
      return words ? { line: index + 2, words } : []
    })
    for (const { line, words } of expected) {
      const error = errors.find((text) => text.startsWith(`mistakes.ts(${line},`))
      assert.ok(error?.includes(words), `Line ${line} should be told "${words}", and is told: ${error}`)
    }
    assert.equal(errors.length, expected.length, errors.join(""))
  }
}

export const besideEffect4 = {
  "the application keeps its Effect 4": (project) =>
    assert.deepEqual(new Set(effectVersions(project)), new Set(["3", "4"])),

  "its schemas work once converted, and its other values say what to do": (project) =>
    assert.equal(execute(project, "effect4", fixture("effect4.ts")), "ok")
}

export const command = {
  "runfold run runs a graph": (project) => {
    project.write("hello.yaml", "name: hello\ndescription: Greets\nnodes:\n  - id: greet\n    bash: echo hello\n")
    project.run(project.bin("runfold"), "run", "hello.yaml", "--id", "greeting")
    const { status, steps } = JSON.parse(project.run(project.bin("runfold"), "show", "greeting", "--json"))
    assert.equal(status, "completed")
    assert.match(JSON.stringify(steps.find(({ stepId }) => stepId === "greet").output), /hello/)
  },

  "runfold ui serves its page": async (project) => {
    const ui = spawn(project.bin("runfold"), ["ui", "--port", "0"], {
      cwd: project.cwd,
      env,
      stdio: ["ignore", "pipe", "inherit"]
    })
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
  }
}

export const testKit = {
  "the adapter of the guide passes the contract suites": (project) => {
    const blocks = blocksOf("docs/adapters.md", "ts")
    project.write(
      "MapStore.ts",
      blocks.find((code) => code.includes("class MapStore"))
    )
    const suites = blocks.find((code) => code.includes("runEventStoreContractTests("))
    project.write(
      "MapStore.test.ts",
      suites.replace(/^declare const MapStore.*$/m, 'import { MapStore } from "./MapStore.ts"')
    )
    project.run(project.bin("vitest"), "run", "--reporter=json", "--outputFile=tests.json")
    const { numPassedTests, numTotalTests } = JSON.parse(readFileSync(join(project.cwd, "tests.json"), "utf8"))
    assert.ok(numPassedTests > 40 && numPassedTests === numTotalTests)
  }
}

export const postgresAlone = {
  "neither SQLite nor QuickJS is installed": (project) => {
    const heavy = ["better-sqlite3", "fs-native-extensions", "quickjs-wasi", "esbuild"]
    assert.deepEqual(
      [...heavy, "pg"].filter((name) => project.copiesOf(name).length > 0),
      ["pg"]
    )
  },

  "an Effect application runs on PostgreSQL": async (project) => {
    if (!hasPostgres()) return "skipped"
    const postgres = await startPostgres()
    const code = readmeInEffect()
      .replace(/SqliteStore\.layer\(.*?\)/, "PostgresStore.layer({ url: process.argv[2]! })")
      .replace(/import \{ SqliteStore.*/, 'import { PostgresStore } from "runfold/adapter-postgres"')
    try {
      printsWhatItSays(project, "app", code, postgres.url)
    } finally {
      await postgres.close()
    }
    return undefined
  }
}

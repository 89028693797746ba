/** `pnpm test:install [tarballs|git]`: installs Runfold in empty folders outside the checkout, and uses it there. */
import { execFileSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { delimiter, join } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import { checksIn } from "./Checks.ts"

const root = fileURLToPath(new URL("../..", import.meta.url))
const base = mkdtempSync(join(tmpdir(), "runfold-install-"))

// As in a user's shell: without this workspace's settings and tools.
const isInherited = ([name]) =>
  /^npm_(config_(ignore.scripts|verify|user.agent|local.prefix)|package|lifecycle|command|execpath)|^pnpm_|^INIT_CWD$|^NODE_PATH$/i.test(
    name
  )
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter((entry) => !isInherited(entry))),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.startsWith(root))
    .join(delimiter)
}
const run = (cwd, file, ...args) => execFileSync(file, args, { cwd, env, stdio: ["ignore", 2, 2] })

const sources = {
  tarballs: () => {
    run(root, "pnpm", "build")
    const dependencies = {}
    for (const name of readdirSync(join(root, "packages"))) {
      const tarball = join(base, `${name}.tgz`)
      run(join(root, "packages", name), "pnpm", "--silent", "pack", "--out", tarball)
      run(root, "tooling/node_modules/.bin/publint", "--strict", tarball)
      run(root, "tooling/node_modules/.bin/attw", "--quiet", "--profile", "esm-only", tarball)
      dependencies[`@runfold/${name}`] = `file:${tarball}`
    }
    // Without overrides pnpm would look in the registry for the packages that these depend on.
    return { prefix: "@runfold/", dependencies, settings: { overrides: dependencies, allowBuilds: {} } }
  },
  // What is committed, not what is in the working tree.
  git: () => {
    const url = `git+${pathToFileURL(root).href.replace(/\/$/, "")}#${execFileSync("git", ["rev-parse", "HEAD"], { cwd: root, encoding: "utf8" }).trim()}`
    return {
      prefix: "runfold/",
      dependencies: { runfold: url },
      settings: { allowBuilds: { [`runfold@${url}`]: true } }
    }
  }
}

const tools = {
  effect: "^3.22.2",
  typescript: "7.0.2",
  "@types/node": "^20",
  vitest: "^3.2.4"
}
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(sources)

try {
  for (const source of chosen) {
    const { prefix, dependencies, settings } = sources[source]()
    for (const manager of ["pnpm", "npm"]) {
      const cwd = join(base, `${source}-${manager}`)
      mkdirSync(cwd)
      writeFileSync(
        join(cwd, "package.json"),
        JSON.stringify({ private: true, type: "module", dependencies: { ...dependencies, ...tools } })
      )
      if (manager === "pnpm") {
        const allowBuilds = { ...settings.allowBuilds, "better-sqlite3": true }
        writeFileSync(join(cwd, "pnpm-workspace.yaml"), JSON.stringify({ ...settings, allowBuilds }))
      }
      run(cwd, manager, "install")
      for (const [name, check] of Object.entries(checksIn(cwd, prefix, env))) {
        await check()
        console.log(`ok  ${source}, ${manager}: ${name}`)
      }
    }
  }
} finally {
  rmSync(base, { recursive: true })
}

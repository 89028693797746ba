/** A user's project outside the checkout, with Runfold installed in it. */
import { execFileSync, spawnSync } from "node:child_process"
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs"
import { createRequire } from "node:module"
import { delimiter, dirname, join } from "node:path"
import { fileURLToPath } from "node:url"

export const root = fileURLToPath(new URL("../..", import.meta.url))

// As in a user's shell: without this workspace's settings and tools.
const isInherited = ([name]) =>
  /^npm_(config_(ignore.scripts|verify|user.agent|local.prefix)|package|lifecycle|command|execpath)|^pnpm_|^INIT_CWD$|^NODE_PATH$/i.test(
    name
  )
export const env = {
  ...Object.fromEntries(Object.entries(process.env).filter((entry) => !isInherited(entry))),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.startsWith(root))
    .join(delimiter)
}

/** Enough for an install that compiles SQLite on a slow machine. */
const HANG_MS = 15 * 60_000

/** Answers with what the program printed, which a failure shows too. */
export const runIn = (cwd, file, ...args) => {
  try {
    return execFileSync(file, args, { cwd, env, encoding: "utf8", stdio: "pipe", timeout: HANG_MS })
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`)
  }
}

const sqlite = dirname(createRequire(import.meta.url).resolve("better-sqlite3/package.json"))
const SQLITE_VERSION = JSON.parse(readFileSync(join(sqlite, "package.json"), "utf8")).version
const SQLITE_BINARY = "build/Release/better_sqlite3.node"

const packagesIn = (modules) =>
  readdirSync(modules, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => {
      const folder = join(modules, name)
      if (name === ".pnpm") return readdirSync(folder).flatMap((entry) => nestedIn(join(folder, entry)))
      if (name.startsWith("@")) return packagesIn(folder)
      return name.startsWith(".") ? [] : [folder, ...nestedIn(folder)]
    })

const nestedIn = (folder) => {
  const modules = join(folder, "node_modules")
  return existsSync(modules) ? packagesIn(modules) : []
}

export class Project {
  /** `prefix` is `runfold/` for the root package, and `@runfold/` for the separate ones. */
  constructor(
    readonly cwd,
    readonly prefix
  ) {
    mkdirSync(cwd)
  }

  /** Unless `builds`, no install script runs, and SQLite's binary is the checkout's: compiling it takes minutes. */
  install(manager, { dependencies, overrides = {}, allowBuilds = {}, builds = false }) {
    const pinned = builds ? {} : { "better-sqlite3": SQLITE_VERSION }
    const manifest = { private: true, type: "module", dependencies, overrides: pinned }
    this.write("package.json", JSON.stringify(manifest))
    const settings = {
      overrides: { ...overrides, ...pinned },
      allowBuilds: { ...allowBuilds, "better-sqlite3": true },
      // As the README says. pnpm would lift every peer to the top of the project, and bind it to the Effect that is there.
      ...(dependencies.effect === "^4" && { autoInstallPeers: false, dedupePeerDependents: false })
    }
    if (manager === "pnpm") writeFileSync(join(this.cwd, "pnpm-workspace.yaml"), JSON.stringify(settings))
    const flags = manager === "npm" ? ["--no-audit"] : ["--strict-peer-dependencies"]
    this.run(manager, "install", "--prefer-offline", ...flags, ...(builds ? [] : ["--ignore-scripts"]))
    if (builds) return
    for (const folder of this.copiesOf("better-sqlite3"))
      cpSync(join(sqlite, SQLITE_BINARY), join(folder, SQLITE_BINARY))
  }

  /** The folders where a package is installed, links aside. */
  copiesOf(name) {
    return packagesIn(join(this.cwd, "node_modules")).filter((folder) => folder.endsWith(`node_modules/${name}`))
  }

  write(name, text) {
    writeFileSync(join(this.cwd, name), name.endsWith(".ts") ? text.replaceAll('"runfold/', `"${this.prefix}`) : text)
  }

  bin(name) {
    return join(this.cwd, "node_modules/.bin", name)
  }

  run(file, ...args) {
    return runIn(this.cwd, file, ...args)
  }

  /** Compiles these files beside themselves, and answers with the compiler's errors. */
  compile(...files) {
    const flags = "--strict --skipLibCheck --module nodenext --target es2023 --lib esnext --types node".split(" ")
    const { stdout, error } = spawnSync(join(root, "node_modules/.bin/tsc"), [...flags, ...files], {
      cwd: this.cwd,
      env
    })
    if (error) throw error
    return String(stdout)
  }
}

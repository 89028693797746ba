/** Finds the database file, or makes it: private to its owner, and out of git's way in a `.runfold` folder. */
import { appendFileSync, existsSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs"
import { basename, dirname, join, resolve } from "node:path"

/** `.runfold` also holds a project's workflows, which belong in git, so only the store's files are named. */
const ignoreInGit = (path: string): void => {
  const file = join(dirname(path), ".gitignore")
  const pattern = `/${basename(path).replace(/[\\*?[]/g, "\\$&")}*`
  const before = existsSync(file) ? readFileSync(file, "utf8") : undefined
  if (before?.split(/\r?\n/).some((line) => line === pattern || line === "*")) return
  const start = before === undefined ? "/.gitignore\n" : /[^\n]$/.test(before) ? "\n" : ""
  appendFileSync(file, `${start}${pattern}\n`)
}

/** Answers with the file's real path, beside which SQLite keeps its WAL, or with nothing if it is missing. It throws. */
export const locate = (filename: string, create: boolean): string | undefined => {
  // SQLite would take "" for a temporary database, and "file:..." for a URI.
  const path = resolve(filename)
  const folder = dirname(path)
  if (statSync(folder, { throwIfNoEntry: false })?.isFile()) throw new Error(`${folder} is not a directory`)
  // Before the look at the database: an index that is older than a missing database cannot be that of a new one.
  const hadIndex = existsSync(`${path}-shm`)
  const found = statSync(path, { throwIfNoEntry: false })
  if (found?.isDirectory()) throw new Error(`${path} is a folder, not a file`)
  if (found === undefined) {
    if (!create) return undefined
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    // A process may still have the deleted database open, and SQLite would then trust its index.
    if (hadIndex) rmSync(`${path}-shm`, { force: true })
    // SQLite gives the WAL and its index the mode of this file.
    appendFileSync(path, "", { mode: 0o600 })
  }
  if (create && basename(folder) === ".runfold") ignoreInGit(path)
  return realpathSync(path)
}

/** The files that a worktree gets besides those that git checks out. */
import { createHash } from "node:crypto"
import { existsSync, lstatSync, readdirSync, realpathSync, rmSync, type Stats } from "node:fs"
import { cp } from "node:fs/promises"
import { basename, join } from "node:path"

const statsOf = (path: string): Stats | undefined => lstatSync(path, { throwIfNoEntry: false })

/** Sockets and pipes cannot be copied, and a `.git` would tie the copy to another checkout. */
const copyTree = (from: string, to: string, onExisting: "keep" | "replace"): Promise<void> =>
  cp(from, to, {
    recursive: true,
    verbatimSymlinks: true,
    filter: (source, target) => {
      const [given, existing] = [lstatSync(source), statsOf(target)]
      if (basename(source) === ".git" || given.isSocket() || given.isFIFO()) return false
      if (existing === undefined || (given.isDirectory() && existing.isDirectory())) return true
      if (onExisting === "replace") rmSync(target, { recursive: true })
      return onExisting === "replace"
    }
  })

/** An entry that is missing is passed over, and what git has checked out stays as it is. */
export const copyEntries = async (from: string, to: string, entries: ReadonlyArray<string>): Promise<void> => {
  for (const entry of entries.filter((each) => existsSync(join(from, each)))) {
    await copyTree(realpathSync(join(from, entry)), join(to, entry), "keep")
  }
}

/** Makes one worktree like another that is on the same commit, and in which these tracked files are deleted. */
export const copyWorktree = (from: string, to: string, deleted: ReadonlyArray<string>): Promise<void> => {
  for (const name of deleted) rmSync(join(to, name), { recursive: true, force: true })
  return copyTree(from, to, "replace")
}

/** Changes when a file under these entries is written, added or removed. */
export const digestOfEntries = (root: string, entries: ReadonlyArray<string>): string => {
  const hash = createHash("sha256")
  const add = (path: string): void => {
    const stats = statsOf(path)
    if (stats?.isDirectory()) for (const name of readdirSync(path).sort()) add(join(path, name))
    else hash.update(JSON.stringify([path, stats?.size, stats?.mtimeMs]))
  }
  for (const entry of entries) add(join(root, entry))
  return hash.digest("hex")
}

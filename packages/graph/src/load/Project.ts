/** Where the workflows, commands and scripts that a file names are to be found. */
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { basename, dirname, extname, join, relative, sep } from "node:path"
import type { Script } from "../compile/Source.ts"
import { didYouMean, quote } from "../format/Suggest.ts"
import { isFolder, listFiles, readText } from "./Files.ts"
import { type Parsed, parseYaml } from "./Yaml.ts"

const FOLDER_NAMES = [".runfold", ".archon"]
export const CONFIG_FILE = "config.yaml"
const RUNTIMES: Readonly<Record<string, Script["runtime"]>> = { ".ts": "bun", ".js": "bun", ".py": "uv" }

/** A `.runfold` that holds only a store and transcripts does not make a project. */
const hasSources = (folder: string): boolean =>
  ["workflows", "commands", "scripts"].some((part) => isFolder(join(folder, part)))

/** The folder in a user's home is Archon's own, and no project of all that is below it. */
const hasSettings = (folder: string): boolean =>
  folder !== join(homedir(), ".archon") && (hasSources(folder) || existsSync(join(folder, CONFIG_FILE)))

const foldersAbove = (start: string, counts: (folder: string) => boolean): Array<string> => {
  const here = FOLDER_NAMES.map((name) => join(start, name)).filter(counts)
  return here.length > 0 || dirname(start) === start ? here : foldersAbove(dirname(start), counts)
}

export interface Named {
  readonly name: string
  readonly file: string
}

const stem = (file: string): string => basename(file, extname(file))

/** macOS may spell the accents of a file's name as two characters each. */
const sameName = (a: string, b: string): boolean => a.normalize() === b.normalize()

export const remembered = <A>(compute: (key: string) => A) => {
  const known = new Map<string, A>()
  return (key: string): A => known.get(key) ?? (known.set(key, compute(key)).get(key) as A)
}

/** It reads each file and folder once. */
export class Project {
  constructor(private readonly cwd: string) {}

  readonly parse: (file: string) => Either.Either<Parsed, string> = remembered((file) =>
    Either.map(readText(file), parseYaml)
  )

  private nearest(folder: string, counts: (folder: string) => boolean): Array<string> {
    const found = foldersAbove(folder, counts)
    return found.length > 0 ? found : foldersAbove(this.cwd, counts)
  }

  private readonly foldersOf = remembered((folder) => this.nearest(folder, hasSources))

  /** The project folders whose settings apply to the files in a folder. */
  readonly settingsFolders: (folder: string) => Array<string> = remembered((folder) =>
    this.nearest(folder, hasSettings)
  )

  /** A workflow that does not parse is named after its file, so that a reference to it reports the syntax error. */
  private nameOf(file: string): string | undefined {
    if (Either.getOrElse(readText(file), () => "nodes:").search(/\bnodes["']?\s*:/) < 0) return undefined
    const data = Either.getOrUndefined(this.parse(file))?.data
    if (data === undefined) return stem(file)
    return Predicate.isRecord(data) && "nodes" in data && typeof data["name"] === "string" ? data["name"] : undefined
  }

  private workflowsAmong(files: ReadonlyArray<string>): Array<Named> {
    return files.flatMap((file) => {
      const name = /\.ya?ml$/i.test(file) ? this.nameOf(file) : undefined
      return name === undefined ? [] : [{ name, file }]
    })
  }

  private readonly beside = remembered((folder) => this.workflowsAmong(listFiles(folder, 0)))

  /** The workflows of the project that a folder belongs to. */
  readonly workflows: (folder: string) => Array<Named> = remembered((folder) =>
    this.workflowsAmong(this.foldersOf(folder).flatMap((root) => listFiles(join(root, "workflows"), 2)))
  )

  show(file: string): string {
    const path = relative(this.cwd, file)
    return path.startsWith(`..${sep}`) || path === "" ? file : path
  }

  private one(what: string, name: string, candidates: ReadonlyArray<Named>, where: string) {
    const [first, second] = candidates.filter((each) => sameName(each.name, name))
    if (first && !second) return Either.right(first.file)
    const names = candidates.map((each) => each.name)
    return Either.left(
      first && second
        ? `Both ${this.show(first.file)} and ${this.show(second.file)} are the ${what} ${quote(name)}`
        : `There is no ${what} ${quote(name)} ${where}${didYouMean(name, names)}`
    )
  }

  workflow(from: string, name: string): Either.Either<string, string> {
    const near = this.beside(dirname(from))
    const isNear = near.some((each) => sameName(each.name, name))
    const candidates = isNear ? near : [...near, ...this.workflows(dirname(from))]
    return this.one("workflow", name, candidates, "beside this file or in the project's workflows folder")
  }

  private resource(from: string, what: "command" | "script", name: string, extensions: ReadonlyArray<string>) {
    const home = dirname(from)
    const roots = this.foldersOf(home)
    const isPackaged = roots.some((root) => dirname(dirname(home)) === join(root, "workflows"))
    const folders = (isPackaged ? [home] : roots).map((root) => join(root, `${what}s`))
    const candidates = folders
      .flatMap((folder) => listFiles(folder, 1))
      .filter((file) => extensions.includes(extname(file)))
      .map((file) => ({ name: stem(file), file }))
    const where = `in ${folders.map((folder) => this.show(folder)).join(" or ") || `.runfold/${what}s`}`
    return Either.flatMap(this.one(what, name, candidates, where), (file) =>
      Either.mapBoth(readText(file), {
        onLeft: (why) => `${this.show(file)}: ${why}`,
        onRight: (text) => ({ file, text })
      })
    )
  }

  command(from: string, name: string): Either.Either<string, string> {
    return Either.flatMap(this.resource(from, "command", name, [".md"]), ({ file, text }) =>
      text.trim() === "" ? Either.left(`The command ${this.show(file)} is empty`) : Either.right(text)
    )
  }

  script(from: string, name: string): Either.Either<Script, string> {
    return Either.map(this.resource(from, "script", name, Object.keys(RUNTIMES)), ({ file, text }) => ({
      runtime: RUNTIMES[extname(file)] ?? "bun",
      text
    }))
  }
}

/** A file on disk as the compiler's `Source`. It remembers what the compiler looked up, which is what a run must pin. */
import * as Either from "effect/Either"
import { dirname } from "node:path"
import type { Script, Source } from "../compile/Source.ts"
import type { ProjectSettings } from "../format/Config.ts"
import type { Problem } from "../format/Problem.ts"
import { quote } from "../format/Suggest.ts"
import { readProjectSettings } from "./Config.ts"
import { type Project, remembered } from "./Project.ts"
import type { Parsed, Position } from "./Yaml.ts"

/** Enough to work from. It also bounds the cost of a file that is wrong throughout. */
const MAX_PROBLEMS = 200

/** The files of one load, and their problems. */
export class Sources {
  private readonly opened = new Map<string, FileSource | undefined>()
  private readonly found = { error: new Map<string, Problem>(), warning: new Map<string, Problem>() }

  constructor(readonly project: Project) {}

  readonly settingsOf = remembered((folder) => readProjectSettings(this.project.settingsFolders(folder), this))

  add(severity: Problem["severity"], file: string, message: string, locate?: () => Position): void {
    const found = this.found[severity]
    if (found.size >= MAX_PROBLEMS) return
    const problem = { severity, file: this.project.show(file), ...locate?.(), message }
    // A file that is included twice is compiled twice.
    found.set(JSON.stringify(problem), problem)
  }

  get hasErrors(): boolean {
    return this.found.error.size > 0
  }

  /** By file, in the order in which they were opened, and then by line. */
  get problems(): Array<Problem> {
    const files = [...this.opened.keys()].map((file) => this.project.show(file))
    return [...this.found.error.values(), ...this.found.warning.values()].sort(
      (a, b) =>
        files.indexOf(a.file) - files.indexOf(b.file) ||
        (a.line ?? 0) - (b.line ?? 0) ||
        (a.column ?? 0) - (b.column ?? 0)
    )
  }

  /** Nothing if the file cannot be read or parsed, which is then among the problems. */
  open(file: string): FileSource | undefined {
    if (this.opened.has(file)) return this.opened.get(file)
    const parsed = Either.getOrElse(this.project.parse(file), (why) => void this.add("error", file, why))
    for (const { message, ...position } of parsed?.errors ?? []) this.add("error", file, message, () => position)
    const source = parsed?.errors.length === 0 ? new FileSource(file, parsed, this) : undefined
    this.opened.set(file, source)
    return source
  }
}

const recorded = <A>(known: Map<string, A>, name: string, find: () => Either.Either<A, string>) => {
  const value = known.get(name)
  if (value !== undefined) return Either.right(value)
  const found = find()
  if (Either.isRight(found)) known.set(name, found.right)
  return found
}

export class FileSource implements Source {
  readonly data: unknown
  readonly isStored = false
  readonly commands = new Map<string, string>()
  readonly scripts = new Map<string, Script>()
  readonly includes = new Map<string, FileSource>()
  readonly workflows = new Map<string, FileSource>()

  constructor(
    readonly file: string,
    private readonly parsed: Parsed,
    private readonly sources: Sources
  ) {
    this.data = parsed.data
  }

  get project(): ProjectSettings {
    return this.sources.settingsOf(dirname(this.file))
  }

  private find(name: string): Either.Either<FileSource, string> {
    return Either.flatMap(this.sources.project.workflow(this.file, name), (file) =>
      Either.fromNullable(this.sources.open(file), () => `The file of workflow ${quote(name)} cannot be read`)
    )
  }

  readonly report: Source["report"] = (severity, path, message, near) =>
    this.sources.add(severity, this.file, message, () => this.parsed.locate(path, near))

  readonly command: Source["command"] = (name) =>
    recorded(this.commands, name, () => this.sources.project.command(this.file, name))

  readonly script: Source["script"] = (name) =>
    recorded(this.scripts, name, () => this.sources.project.script(this.file, name))

  readonly include: Source["include"] = (name) => recorded(this.includes, name, () => this.find(name))

  /** Versions are not known until every file has been read, and the loader's graph is only checked, never run. */
  readonly workflow: Source["workflow"] = (name) =>
    Either.map(
      recorded(this.workflows, name, () => this.find(name)),
      () => ""
    )
}

/** A file as the compiler sees it. The loader answers from the disk, and the runner from a stored definition. */
import type * as Either from "effect/Either"
import type { ProjectSettings } from "../format/Config.ts"
import type { Problem } from "../format/Problem.ts"

export type Path = ReadonlyArray<string | number>

export interface Script {
  readonly runtime: "bun" | "uv"
  readonly text: string
}

/** A lookup that fails says why. */
export interface Source {
  readonly data: unknown
  readonly project: ProjectSettings
  readonly isStored: boolean
  readonly report: (severity: Problem["severity"], path: Path, message: string, near?: string) => void
  readonly command: (name: string) => Either.Either<string, string>
  readonly script: (name: string) => Either.Either<Script, string>
  readonly include: (name: string) => Either.Either<Source, string>
  /** The version of a sub-workflow. */
  readonly workflow: (name: string) => Either.Either<string, string>
}

/** A place in a file. `near` is text of the value there, which narrows a problem to its line. */
export class Place {
  constructor(
    readonly source: Source,
    readonly path: Path = []
  ) {}

  at(...keys: Path): Place {
    return new Place(this.source, [...this.path, ...keys])
  }

  error(message: string, near?: string): undefined {
    this.source.report("error", this.path, message, near)
  }

  /** For what an earlier release accepted, and so may be in a stored definition, whose open runs must finish. */
  errorIfNew(message: string): undefined {
    if (!this.source.isStored) this.error(message)
  }

  warn(message: string, near?: string): undefined {
    this.source.report("warning", this.path, message, near)
  }
}

/** From `--store` to a store's layer. Each adapter is loaded only when it is named. */
import type { EventStore } from "@runfold/core"
import * as Arr from "effect/Array"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import { existsSync } from "node:fs"
import { homedir } from "node:os"
import { type CommandError, usage, type UsageError } from "../Failure.ts"
import * as Text from "../terminal/Text.ts"
import { Settings, withoutPassword } from "./Settings.ts"

export type StoreAddress =
  | { readonly kind: "memory" }
  | { readonly kind: "sqlite" | "fs"; readonly path: string }
  | { readonly kind: "postgres"; readonly url: string; readonly schema?: string; readonly hints: boolean }

export class NoStore extends Data.TaggedError("NoStore")<{ readonly path: string }> {
  override get message(): string {
    return `There is no store at ${Text.quote(this.path)}. Name another with --store, or start a run to create it`
  }
}

/** Prefixed, because other tools put a `schema` of their own in a URL that an application may share with Runfold. */
const OWN_PARAMETER = "runfold_"

/** Takes Runfold's own parameters out of the URL, and leaves the rest as it was typed. No error quotes any of it. */
const parsePostgres = (text: string): Either.Either<StoreAddress, UsageError> => {
  const [, base = text, query] = /^([^?]*)\?(.*)$/s.exec(text) ?? []
  const [rest, own] = Arr.partition(query?.split("&") ?? [], (parameter) => parameter.startsWith(OWN_PARAMETER))
  const parameters = Object.fromEntries(new URLSearchParams(own.join("&")))
  const { runfold_schema: schema, runfold_hints: hints = "true", ...unknown } = parameters
  if (Object.keys(unknown).length > 0 || own.length > Object.keys(parameters).length) {
    return Either.left(
      usage("A store's URL takes runfold_schema and runfold_hints, once each, and no other runfold_ parameter")
    )
  }
  if (hints !== "true" && hints !== "false") return Either.left(usage("runfold_hints must be true or false"))
  const url = rest.length > 0 ? `${base}?${rest.join("&")}` : base
  return Either.right({ kind: "postgres", url, hints: hints === "true", ...(schema !== undefined && { schema }) })
}

export const parseStore = (text: string): Either.Either<StoreAddress, UsageError> => {
  if (text === "memory") return Either.right({ kind: "memory" })
  if (/^postgres(ql)?:\/\//.test(text)) return parsePostgres(text)
  const [, kind, path] = /^(sqlite|fs):(.+)$/s.exec(text) ?? []
  // SQLite would take ":memory:" for no file, and lose what was said to be queued.
  if ((kind === "sqlite" || kind === "fs") && path && path !== ":memory:")
    // A shell does not expand a tilde that follows a colon.
    return Either.right({ kind, path: path.replace(/^~(?=\/)/, homedir) })
  const forms = "sqlite:FILE, fs:DIR, postgres://USER@HOST/DATABASE or memory"
  return Either.left(usage(`${Text.quote(withoutPassword(text))} names no store. Give ${forms}`))
}

const adapter = async (address: StoreAddress, create: boolean): Promise<Layer.Layer<EventStore, CommandError>> => {
  switch (address.kind) {
    case "memory":
      return (await import("@runfold/adapter-memory")).MemoryStore.layer()
    case "sqlite":
      return (await import("@runfold/adapter-sqlite")).SqliteStore.layer({ filename: address.path, create })
    case "fs":
      return (await import("@runfold/adapter-fs")).FsStore.layer({ directory: address.path, create })
    case "postgres": {
      const { url, schema, hints } = address
      return (await import("@runfold/adapter-postgres")).PostgresStore.layer({ url, schema, hints, create })
    }
  }
}

export const storeLayer = (create: boolean): Layer.Layer<EventStore, CommandError, Settings> =>
  Layer.unwrapEffect(
    Effect.gen(function* () {
      const address = yield* parseStore((yield* Settings).store)
      if (!create && "path" in address && !existsSync(address.path)) return yield* new NoStore({ path: address.path })
      return yield* Effect.promise(() => adapter(address, create))
    })
  )

/** For a command whose whole point is to leave something for a later one. */
export const needLastingStore = (what: string): Effect.Effect<void, UsageError, Settings> =>
  Effect.flatMap(Settings, ({ store }) =>
    store === "memory" ? usage(`${what} needs a store that outlasts the command, which "memory" does not`) : Effect.void
  )

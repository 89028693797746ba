/** Reads the text that names a store. */
import { InvalidInput } from "@runfold/core"
import * as Arr from "effect/Array"
import * as Either from "effect/Either"
import { homedir } from "node:os"

export type StoreAddress =
  | { readonly kind: "memory" }
  | { readonly kind: "sqlite" | "fs"; readonly path: string }
  | { readonly kind: "postgres"; readonly url: string; readonly schema?: string; readonly hints: boolean }

/** A password may stand before the host or among the parameters. */
export const withoutPassword = (store: string): string =>
  store.replace(/(:\/\/[^:/]*:).*@/s, "$1***@").replace(/(password=)[^&]*/gi, "$1***")

const invalid = (message: string) => new InvalidInput({ message })

/** Prefixed, because other tools put a `schema` of their own in a URL that an application may share with Runfold. */
const OWN_PARAMETER = "runfold_"

/** Takes Runfold's own parameters out of the URL, and leaves the rest as it was typed. No error quotes any of it. */
const parsePostgres = (text: string): Either.Either<StoreAddress, InvalidInput> => {
  const [, base = text, query] = /^([^?]*)\?(.*)$/s.exec(text) ?? []
  const [rest, own] = Arr.partition(query?.split("&") ?? [], (parameter) => parameter.startsWith(OWN_PARAMETER))
  const parameters = Object.fromEntries(new URLSearchParams(own.join("&")))
  const { runfold_schema: schema, runfold_hints: hints = "true", ...unknown } = parameters
  if (Object.keys(unknown).length > 0 || own.length > Object.keys(parameters).length) {
    return Either.left(
      invalid("A store's URL takes runfold_schema and runfold_hints, once each, and no other runfold_ parameter")
    )
  }
  if (hints !== "true" && hints !== "false") return Either.left(invalid("runfold_hints must be true or false"))
  const url = rest.length > 0 ? `${base}?${rest.join("&")}` : base
  return Either.right({ kind: "postgres", url, hints: hints === "true", ...(schema !== undefined && { schema }) })
}

export const parseStore = (text: string): Either.Either<StoreAddress, InvalidInput> => {
  if (text === "memory") return Either.right({ kind: "memory" })
  if (/^postgres(ql)?:\/\//.test(text)) return parsePostgres(text)
  const [, kind, path] = /^(sqlite|fs):(.+)$/s.exec(text) ?? []
  // SQLite would take ":memory:" for no file, and lose what was said to be queued.
  if ((kind === "sqlite" || kind === "fs") && path && path !== ":memory:")
    // A shell does not expand a tilde that follows a colon.
    return Either.right({ kind, path: path.replace(/^~(?=\/)/, homedir) })
  const forms = "sqlite:FILE, fs:DIR, postgres://USER@HOST/DATABASE or memory"
  return Either.left(invalid(`${JSON.stringify(withoutPassword(text))} names no store. Give ${forms}`))
}

/** Reads a project's `config.yaml`, and keeps only the keys that have an effect, since the rest may hold secrets. */
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Struct from "effect/Struct"
import { existsSync } from "node:fs"
import { basename, join } from "node:path"
import { checkShape } from "../compile/CheckShape.ts"
import { Place } from "../compile/Source.ts"
import { Config, type ProjectSettings } from "../format/Config.ts"
import { quote } from "../format/Suggest.ts"
import type { Sources } from "./FileSource.ts"
import { CONFIG_FILE } from "./Project.ts"

const hasNoEffect = (key: string): string => `${quote(key)} has no effect in Runfold`

const TABLES_OF_SETTINGS = ["assistants", "aliases", "tiers"] as const

const withoutEnv = (table: Record.ReadonlyRecord<string, object | undefined>, place: Place) =>
  Record.map(table, (settings, name) => {
    if (!Predicate.hasProperty(settings, "env")) return settings
    place.at(name, "env").warn(`${hasNoEffect("env")}. Set the variables in the environment, which is not stored`)
    return Struct.omit(settings, "env")
  })

const read = (file: string, sources: Sources): ProjectSettings => {
  const isEmpty = Either.getOrUndefined(sources.project.parse(file))?.isEmpty
  const source = isEmpty ? undefined : sources.open(file)
  if (source === undefined) return {}
  const place = new Place(source)
  // Anything else that is wrong is an error, after which the result is not stored.
  const config = (checkShape(Config, source.data ?? {}, place, hasNoEffect) ?? {}) as typeof Config.Type
  for (const name of Object.keys(config.aliases ?? {})) {
    if (!name.startsWith("@"))
      place.at("aliases", name).error(`An alias begins with @, in quotes: ${quote(`@${name}`)}`)
  }
  if (sources.hasErrors) return config
  const tables = TABLES_OF_SETTINGS.flatMap((key) =>
    config[key] ? [[key, withoutEnv(config[key], place.at(key))]] : []
  )
  return { ...config, ...Object.fromEntries(tables) }
}

/** `folders` are the project's `.runfold` and `.archon`, of which it may have both. */
export const readProjectSettings = (folders: ReadonlyArray<string>, sources: Sources): ProjectSettings => {
  const named = (name: string) => folders.map((folder) => join(folder, name)).filter((file) => existsSync(file))
  const [file, ...others] = named(CONFIG_FILE)
  for (const other of [...others, ...named("config.yml")]) {
    const why = file ? `${sources.project.show(file)} is read in its place` : `Name it ${CONFIG_FILE}`
    sources.add("warning", other, `This file has no effect. ${why}`)
  }
  const isArchon = folders.some((folder) => basename(folder) === ".archon")
  return { ...(file !== undefined && read(file, sources)), ...(isArchon && { isArchon }) }
}

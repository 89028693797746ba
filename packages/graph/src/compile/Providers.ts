/** Which provider and model answer a prompt, given the keys around it and the project's `config.yaml`. */
import type { Json } from "@runfold/core"
import * as Option from "effect/Option"
import * as Record from "effect/Record"
import type { ProjectSettings } from "../format/Config.ts"
import { didYouMean, quote } from "../format/Suggest.ts"
import { type Bindings, type Expr, literal } from "./Model.ts"
import type { Place } from "./Source.ts"

/** The pass-through keys of the workflow, of the includes and loops around a node, and of the node, outermost first. */
export type SettingLayers = ReadonlyArray<Bindings>

/** Archon's, for a file that names none. It only tells whether a provider is another, and no executor is given it. */
const UNNAMED_PROVIDER = "claude"

/** These name models, which mean nothing to another provider. */
const MODEL_KEYS = ["model", "fallbackModel"]

type Settings = Readonly<Record<string, Json>>

const textAt = (settings: Bindings, key: string): string | undefined => {
  const expr = settings.get(key)
  return expr?.kind === "literal" && typeof expr.value === "string" ? expr.value : undefined
}

const lookUp = <A>(table: Readonly<Record<string, A>> = {}, name: string | undefined): A | undefined =>
  name === undefined ? undefined : Option.getOrUndefined(Record.get(table, name))

const presetOf = (settings: Bindings, { aliases, tiers }: ProjectSettings) =>
  lookUp({ ...aliases, ...tiers }, textAt(settings, "model"))

const literals = (settings: Settings = {}): Array<[string, Expr]> =>
  Object.entries(settings).map(([key, value]) => [key, literal(value)])

export const providerOf = (settings: Bindings): string => textAt(settings, "provider") ?? UNNAMED_PROVIDER

/** A provider's defaults come first, then what an alias or a tier brings, then the keys that the file gives. */
export const resolveSettings = (layers: SettingLayers, project: ProjectSettings): Bindings => {
  const given = new Map(project.assistant === undefined ? [] : literals({ provider: project.assistant }))
  for (const layer of layers) {
    const provider = presetOf(layer, project)?.provider ?? textAt(layer, "provider")
    if (provider !== undefined && provider !== providerOf(given)) for (const key of MODEL_KEYS) given.delete(key)
    for (const [key, value] of layer) given.set(key, value)
    if (provider !== undefined) given.set("provider", literal(provider))
  }
  const preset = presetOf(given, project)
  if (preset) given.delete("model")
  return new Map([...literals(lookUp(project.assistants, providerOf(given))), ...literals(preset), ...given])
}

/** `place` is the mapping that holds these keys. */
export const checkModel = (settings: Bindings, project: ProjectSettings, place: Place): void => {
  const [model, provider] = [textAt(settings, "model"), textAt(settings, "provider")]
  const preset = presetOf(settings, project)
  if (model?.startsWith("@") && !preset) {
    const near = didYouMean(model, Object.keys(project.aliases ?? {}))
    place.at("model").warn(`config.yaml has no alias ${quote(model)}, so the agent gets that name as it is${near}`)
  }
  if (provider !== undefined && preset?.provider !== undefined && preset.provider !== provider) {
    place.at("provider").warn(`"provider" has no effect: ${quote(model)} is a model of ${quote(preset.provider)}`)
  }
}

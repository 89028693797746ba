/** From a file's data to a graph that can run. It goes on past errors, which it reports to the file's `Source`. */
import type { Json } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import type { ProjectSettings } from "../format/Config.ts"
import { type TriggerRule, workflowSettings } from "../format/Shape.ts"
import { didYouMean, quote } from "../format/Suggest.ts"
import { actionOf, checkKeys, requiresBoolean } from "./Actions.ts"
import { type Block, Declarations, type DeclaredNode, type File } from "./Block.ts"
import { ifNotGiven, matchInputs } from "./Inputs.ts"
import { type UnlinkedNode, link } from "./Link.ts"
import { type Bindings, type Graph, type Guard, literal, type NodeKey, type Workflow } from "./Model.ts"
import { checkModel, type SettingLayers } from "./Providers.ts"
import { quotasOf } from "./Quotas.ts"
import { type NameScope, type OutputRead, TextCompiler } from "./TextCompiler.ts"
import type { Place, Source } from "./Source.ts"

/** What a block takes over from the file, include or loop around it. */
interface BlockContext {
  readonly names: NameScope
  readonly settings: SettingLayers
  readonly project: ProjectSettings
  readonly inLoop: boolean
  /** For the nodes that have no dependencies of their own. */
  readonly entrance: { readonly dependsOn: ReadonlyArray<NodeKey>; readonly rule: TriggerRule } | undefined
  readonly guards: ReadonlyArray<Guard>
  readonly guardReads: ReadonlyArray<OutputRead>
  readonly onOutputFormat: (schema: Json, place: Place) => void
}

const isEntrance = ({ raw }: DeclaredNode): boolean => (raw.depends_on ?? []).length === 0

const entranceRules = ({ entries }: Block, inherited: TriggerRule): Array<TriggerRule> =>
  entries.filter(isEntrance).flatMap(({ raw, included }) => {
    const rule = raw.trigger_rule ?? inherited
    return included ? entranceRules(included.block, rule) : [rule]
  })

const dependenciesOf = ({ raw, place }: DeclaredNode, block: Block, { file, loops }: NameScope): Array<NodeKey> => {
  const keys = (raw.depends_on ?? []).flatMap((id, index) => {
    const found = id === undefined ? undefined : block.names.get(id)
    if (found || id === undefined) return found?.sinks ?? []
    const why = [file, ...loops].some(({ names }) => names.has(id))
      ? "is outside the loop. Put it under the loop_group's own depends_on"
      : `does not exist${didYouMean(id, block.names.keys())}`
    return place.at("depends_on", index).error(`Node ${quote(raw.id)} depends on ${quote(id)}, which ${why}`) ?? []
  })
  return [...new Set(keys)]
}

const fileSettings = ({ raw, place }: File, project: ProjectSettings): Bindings => {
  const { container, persist_sessions: persists } = raw
  if (Predicate.isRecord(container) ? container["enabled"] !== false : container) {
    place.at("container").warn("Runfold makes no containers")
  }
  if (persists) place.at("persist_sessions").warn("Runfold keeps no conversation from one run to the next")
  const keys = Object.entries(raw as Readonly<Record<string, Json>>).filter(([key]) => key in workflowSettings)
  const settings = new Map(keys.map(([key, value]) => [key, literal(value)]))
  checkModel(settings, project, place)
  return settings
}

const wantsWorktree = ({ raw, place }: File): boolean | undefined => {
  const worktree = raw.worktree ?? {}
  const { enabled, ...others } = Predicate.isRecord(worktree) ? worktree : { enabled: "" }
  for (const key of Object.keys(others)) {
    place
      .at("worktree", key)
      .warn(`${quote(key)} has no effect here${didYouMean(key, ["enabled"]) || ". It belongs in config.yaml"}`)
  }
  if (enabled === undefined || typeof enabled === "boolean") return enabled
  return place
    .at("worktree")
    .errorIfNew(`"worktree" must be { enabled: true } or { enabled: false }, not ${quote(worktree)}`)
}

const expand = (
  { raw, place }: DeclaredNode,
  file: File,
  guard: Guard,
  reads: ReadonlyArray<OutputRead>,
  around: BlockContext
) => {
  const given = new TextCompiler(around.names).bindings(raw.with, place.at("with"))
  const { refusals, defaults } = matchInputs(raw.include ?? "", file.inputs, given.keys())
  for (const refusal of refusals) place.at("with").error(refusal)
  const inputs = new Map(defaults.map(([name, value]) => [name, literal(value)]))
  for (const [name, value] of given) {
    inputs.set(name, { kind: "given", value, otherwise: ifNotGiven(raw.include ?? "", file.inputs, name) })
  }
  const [rule = "all_success"] = guard.rules
  return compileBlock(file.block, {
    ...around,
    names: { file: file.block, loops: [], inputs },
    settings: [...around.settings, fileSettings(file, around.project)],
    entrance: { dependsOn: guard.dependsOn, rule },
    guards: [...around.guards, { ...guard, rules: [...new Set(entranceRules(file.block, rule))] }],
    guardReads: [...around.guardReads, ...reads]
  })
}

const loopBody = (block: Block, settings: SettingLayers, compiler: TextCompiler, around: BlockContext): Graph => {
  const { file, loops } = around.names
  for (const [name, { place }] of block.names) {
    if ([file, ...loops].some(({ names }) => names.has(name))) {
      place.at("id").error(`The id ${quote(name)} is already used outside this loop`)
    }
  }
  const names = { ...around.names, loops: [block, ...loops] }
  const inside = { ...around, names, settings, inLoop: true, entrance: undefined, guards: [], guardReads: [] }
  const { graph, outer } = link(compileBlock(block, inside))
  for (const read of outer) compiler.reads.push(read)
  return graph
}

const compileBlock = (block: Block, around: BlockContext): Array<UnlinkedNode> =>
  block.entries.flatMap((entry) => {
    const { raw, place, included } = entry
    checkKeys(entry)
    const entrance = isEntrance(entry) ? around.entrance : undefined
    const dependsOn = entrance?.dependsOn ?? dependenciesOf(entry, block, around.names)
    const rule = raw.trigger_rule ?? entrance?.rule ?? "all_success"
    const compiler = new TextCompiler(around.names)
    const when = compiler.condition(raw.when, place.at("when"))
    const inherited = entrance && around.guards.at(-1)?.when
    if (when && inherited && when.alternatives.length + inherited.alternatives.length > 2) {
      place.at("when").error(`This condition is joined to its include's with &&, so neither may use ||`)
    }
    if (included)
      return expand(entry, included, { id: entry.id, dependsOn, rules: [rule], when }, compiler.reads, around)
    const body = (inner: Block, settings: SettingLayers) => loopBody(inner, settings, compiler, around)
    const action = actionOf({ ...around, entry, compiler, body })
    const node = {
      key: entry.output,
      description: raw.description,
      dependsOn,
      rule,
      when,
      guards: around.guards,
      quotas: quotasOf(entry, compiler),
      alwaysRun: raw.always_run === true && action.kind !== "workflow",
      savesOutput: raw.output_type !== undefined,
      action
    }
    return [{ node, place, reads: [...around.guardReads, ...compiler.reads] }]
  })

/** The result is of use only if no error was reported. */
export const compile = (source: Source, onOutputFormat: BlockContext["onOutputFormat"] = () => {}): Workflow => {
  const declarations = new Declarations()
  const file = declarations.file(source)
  const { raw, place, block, returns } = file
  const around = {
    names: { file: block, loops: [], inputs: undefined },
    settings: [fileSettings(file, source.project)],
    project: source.project,
    inLoop: false,
    entrance: undefined,
    guards: [],
    guardReads: [],
    onOutputFormat
  }
  const producer = [...block.names.values()].find(({ included, output }) => !included && output === returns?.output)
  if (raw.outcome_field !== undefined && !requiresBoolean(producer?.raw.output_format, raw.outcome_field)) {
    const what = `must be a required boolean in the output_format of the node that "returns" names`
    place.at("outcome_field").error(`${quote(raw.outcome_field)} ${what}`)
  }
  return {
    name: raw.name ?? "",
    graph: link(declarations.isTooLarge ? [] : compileBlock(block, around)).graph,
    inputs: file.inputs,
    returns: returns?.output,
    outcomeField: raw.outcome_field,
    needsEvidence: raw.evidence_policy?.required === true,
    project: source.project,
    wantsWorktree: wantsWorktree(file)
  }
}

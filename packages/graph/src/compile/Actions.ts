/** Compiles what each kind of node does, and checks the keys that belong to the kind. */
import type { Json } from "@runfold/core"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import type { ProjectSettings } from "../format/Config.ts"
import { type Kind, nodeSettings } from "../format/Shape.ts"
import { quote } from "../format/Suggest.ts"
import { type Block, checkInputName, type DeclaredNode, type RawNode } from "./Block.ts"
import { conversationOf } from "./Conversations.ts"
import { type Action, type Agent, type Expr, type Graph, leavesOf, literal } from "./Model.ts"
import type { Process, Repetition, Retry } from "./Model.ts"
import { checkModel, providerOf, resolveSettings, type SettingLayers } from "./Providers.ts"
import { TextCompiler } from "./TextCompiler.ts"
import type { Place } from "./Source.ts"

export const DEFAULT_TIMEOUT_MS = 120_000
const DEFAULT_IDLE_MS = 1_800_000
const DEFAULT_DELAY_MS = 3000
const AGENT_RETRY: Retry = { policy: { attempts: 3, delayMs: DEFAULT_DELAY_MS, factor: 2 }, onAll: false }

export interface NodeContext {
  readonly entry: DeclaredNode
  readonly compiler: TextCompiler
  /** The pass-through keys of the workflow and of the loops around the node. */
  readonly settings: SettingLayers
  readonly project: ProjectSettings
  readonly inLoop: boolean
  /** Compiles a loop's body, and adds the outer outputs that it reads to `reader`. */
  readonly body: (block: Block, settings: SettingLayers) => Graph
  readonly onOutputFormat: (schema: Json, place: Place) => void
}

/** Keys that have an effect only on some kinds of node. */
const KINDS_BY_KEY: Readonly<Record<string, ReadonlyArray<Kind>>> = {
  timeout: ["bash", "script"],
  runtime: ["script"],
  deps: ["script"],
  input: ["workflow"],
  fan_out: ["workflow"],
  isolation: ["workflow"],
  quota: ["bash", "script", "prompt", "command", "loop", "workflow"],
  with: ["script", "command", "workflow", "include"],
  output_format: ["prompt", "command", "loop", "workflow"],
  retry: ["bash", "script", "prompt", "command"]
}

export const checkKeys = ({ raw, place, kind }: DeclaredNode): void => {
  if (kind === undefined) return
  for (const [key, kinds] of Object.entries(KINDS_BY_KEY)) {
    if (!(key in raw) || kinds.includes(kind)) continue
    const isRefused = key === "retry" && ["loop", "loop_group", "workflow"].includes(kind)
    if (isRefused) place.at(key).error(`A ${kind} node takes no "retry". Resume the run to try it again`)
    else place.at(key).warn(`${quote(key)} has no effect on a node of kind ${kind}`)
  }
  if (raw.persist_session) place.at("persist_session").warn("Runfold keeps no conversation from one run to the next")
}

export const requiresBoolean = (format: RawNode["output_format"], field: string): boolean => {
  const { properties, required } = format ?? {}
  const property = Predicate.isRecord(properties) ? properties[field] : undefined
  const isRequired = Array.isArray(required) && required.includes(field)
  return isRequired && Predicate.isRecord(property) && property["type"] === "boolean"
}

const retryOf = ({ retry }: RawNode): Retry | undefined =>
  retry && {
    policy: { attempts: 1 + (retry.max_attempts ?? 0), delayMs: retry.delay_ms ?? DEFAULT_DELAY_MS, factor: 2 },
    onAll: retry.on_error === "all"
  }

const settingsOf = ({ entry: { raw, place }, compiler, settings, project }: NodeContext): SettingLayers => {
  const fresh = (raw.loop ?? raw.loop_group)?.fresh_context
  const own = Object.entries(raw as Readonly<Record<string, Json>>)
    .filter(([key, value]) => key in nodeSettings && value !== undefined)
    .map(([key, value]): [string, Expr] => [
      key,
      key === "systemPrompt" || key === "agents" ? compiler.deep(value, place.at(key)) : literal(value)
    ])
  if (fresh !== undefined) own.push(["fresh_context", literal(fresh)])
  checkModel(new Map(own), project, place)
  return [...settings, new Map(own)]
}

const commandText = (name: string | undefined, place: Place): string => {
  if (name === undefined) return ""
  if (/[/\\]|\.\.|^\./.test(name)) {
    return place.error(`The command ${quote(name)} must be a name, with no slash, ".." or leading dot`) ?? ""
  }
  return Either.getOrElse(place.source.command(name), (why) => place.error(why) ?? "")
}

/** `texts` is the mapping at `place` that holds the prompt or names the command. */
const agentOf = (context: NodeContext, texts: Pick<RawNode, "prompt" | "command">, place: Place): Agent => {
  const { entry, compiler, onOutputFormat } = context
  const { raw, kind } = entry
  const at = place.at("prompt" in texts ? "prompt" : "command")
  const locals = compiler.locals(kind === "command" ? raw.with : undefined, place.at("with"))
  const prompt = compiler.text(texts.prompt ?? commandText(texts.command, at), at, { locals })
  const outputFormat = kind === "approval" ? undefined : raw.output_format
  if (outputFormat) onOutputFormat(outputFormat, entry.place.at("output_format"))
  const layers = settingsOf(context)
  const settings = resolveSettings(layers, context.project)
  const idle = layers.findLast((layer) => layer.has("idle_timeout"))?.get("idle_timeout")
  const mentionsContext = leavesOf(prompt).some((leaf) => leaf.kind === "variable" && leaf.name.endsWith("CONTEXT"))
  return {
    prompt,
    settings,
    settingsAsWritten: new Map(layers.flatMap((layer) => [...layer])),
    provider: providerOf(settings),
    conversation: conversationOf(entry, compiler.names),
    outputFormat,
    locals,
    idleMs: idle?.kind === "literal" ? Number(idle.value) : DEFAULT_IDLE_MS,
    retry: (kind === "approval" ? undefined : retryOf(raw)) ?? AGENT_RETRY,
    appendsContext: (kind === "prompt" || kind === "command") && !mentionsContext
  }
}

const processOf = ({ entry: { raw, place }, compiler }: NodeContext): Process => {
  const retry = retryOf(raw)
  if (retry && !retry.onAll)
    place.at("retry").warn(`A failed or timed-out process is retried only with "on_error: all"`)
  const ambient = compiler.names.inputs ?? new Map<string, Expr>()
  for (const value of ambient.values()) compiler.use(value, place)
  return { timeoutMs: raw.timeout ?? DEFAULT_TIMEOUT_MS, retry, ambient }
}

const script = (context: NodeContext): Action => {
  const { raw, place } = context.entry
  const { script: text = " ", runtime = "bun" } = raw
  if (!("runtime" in raw)) place.at("script").error(`A script needs "runtime": bun or uv`)
  const deps = (raw.deps ?? []).filter(Predicate.isString)
  const common = { ...processOf(context), deps, locals: context.compiler.locals(raw.with, place.at("with")) }
  if (/[\s'"`;(){}&|<>$]/.test(text)) {
    if (runtime === "bun" && deps.length > 0) place.at("deps").warn(`"deps" is for uv; bun installs what is imported`)
    return { kind: "script", runtime, source: context.compiler.script(text, place.at("script"), runtime), ...common }
  }
  const found = place.source.script(text)
  if (Either.isLeft(found)) return place.at("script").warn(found.left) ?? { kind: "fail", message: found.left }
  return { kind: "script", runtime: found.right.runtime, source: literal(found.right.text), ...common }
}

const approval = (context: NodeContext): Action => {
  const place = context.entry.place.at("approval")
  const { message = "", capture_response, on_reject, decisions } = context.entry.raw.approval ?? {}
  const choices = decisions?.flatMap((each) => (each?.id ? [{ id: each.id, label: each.label ?? each.id }] : []))
  if (choices) {
    const ids = new Set(choices.map(({ id }) => id))
    if (!ids.has("approve")) place.at("decisions").error(`"decisions" must have one with the id "approve"`)
    if (ids.size < choices.length) place.at("decisions").error("Two decisions have the same id")
    if (on_reject) place.at("on_reject").error(`An approval takes "decisions" or "on_reject", not both`)
  }
  return {
    kind: "approval",
    message: context.compiler.message(message, place.at("message")),
    captures: capture_response === true,
    decisions: choices,
    onReject: on_reject && {
      agent: agentOf(context, { prompt: on_reject.prompt }, place.at("on_reject")),
      maxRejections: on_reject.max_attempts ?? 3
    }
  }
}

const repetition = ({ entry, compiler }: NodeContext, kind: "loop" | "loop_group", body?: Graph): Repetition => {
  const place = entry.place.at(kind)
  const raw: NonNullable<RawNode["loop"]> = entry.raw[kind] ?? {}
  const ends = kind === "loop" ? ["until", "until_bash", "until_field"] : ["until", "until_bash"]
  if (entry.raw[kind] && !ends.some((key) => key in raw)) place.error(`A ${kind} needs one of ${ends.join(", ")}`)
  if (raw.interactive && !("gate_message" in raw)) place.at("interactive").error(`"interactive" needs "gate_message"`)
  if (typeof (raw.fresh_context ?? false) !== "boolean") {
    place.at("fresh_context").errorIfNew(`"fresh_context" must be true or false, not ${quote(raw.fresh_context)}`)
  }
  if (raw.until_field !== undefined && !requiresBoolean(entry.raw.output_format, raw.until_field)) {
    place.at("until_field").error(`${quote(raw.until_field)} must be a required boolean of the node's output_format`)
  }
  // These are read after an iteration, so they see its outputs without waiting for them.
  const after = new TextCompiler({
    ...compiler.names,
    loops: [...(entry.body ? [entry.body] : []), ...compiler.names.loops]
  })
  const untilBash = raw.until_bash === undefined ? undefined : after.shell(raw.until_bash, place.at("until_bash"))
  const message = raw.interactive ? after.message(raw.gate_message ?? "", place.at("gate_message")) : undefined
  compiler.reads.push(...after.reads.filter(({ node }) => node !== entry.output && !body?.nodes.has(node)))
  return {
    maxIterations: raw.max_iterations ?? 1,
    isFresh: raw.fresh_context === true,
    until: raw.until?.trim(),
    untilField: raw.until_field,
    untilBash,
    gate: message && { message, signalCompletes: raw.signal_completes === true }
  }
}

const loop = (context: NodeContext): Action => {
  const { raw, place } = context.entry
  if (raw.loop && "prompt" in raw.loop === "command" in raw.loop) {
    place.at("loop").error(`A loop takes either "prompt" or "command"`)
  }
  return { kind: "loop", agent: agentOf(context, raw.loop ?? {}, place.at("loop")), ...repetition(context, "loop") }
}

const workflow = ({ entry: { raw, place }, compiler, inLoop }: NodeContext): Action => {
  const { workflow: name, fan_out: fan } = raw
  const at = place.at("workflow")
  if (inLoop) at.error("A loop_group cannot hold a workflow node")
  if ("input" in raw && "with" in raw) place.at("with").error(`A sub-run takes "input" or "with", not both`)
  if (fan && "input" in raw) place.at("input").warn(`"input" has no effect beside "fan_out": each item takes its place`)
  if (fan?.as !== undefined) checkInputName(fan.as, place.at("fan_out", "as"))
  const isolation = raw.isolation ?? "inherit"
  if (isolation !== "inherit" && isolation !== "worktree") {
    place.at("isolation").errorIfNew(`"isolation" must be inherit or worktree, not ${quote(isolation)}`)
  }
  return {
    kind: "workflow",
    isIsolated: isolation === "worktree",
    name: name ?? "",
    version: name === undefined ? "" : Either.getOrElse(place.source.workflow(name), (why) => at.error(why) ?? ""),
    input: compiler.text(fan ? "" : (raw.input ?? ""), place.at("input")),
    inputs: compiler.bindings(raw.with, place.at("with")),
    fanOut: fan && {
      items: compiler.text(fan.items ?? "", place.at("fan_out", "items"), { mustBeAncestor: true }),
      as: fan.as,
      maxParallel: fan.max_parallel ?? 5,
      allMustComplete: fan.join === "all_success"
    }
  }
}

export const actionOf = (context: NodeContext): Action => {
  const { entry, compiler } = context
  const { raw, place } = entry
  switch (entry.kind) {
    case "bash":
      return { kind: "bash", shell: compiler.shell(raw.bash ?? "", place.at("bash")), ...processOf(context) }
    case "script":
      return script(context)
    case "prompt":
    case "command":
      return { kind: "agent", agent: agentOf(context, raw, place) }
    case "cancel":
      return { kind: "cancel", reason: compiler.message(raw.cancel ?? "", place.at("cancel")) }
    case "approval":
      return approval(context)
    case "loop":
      return loop(context)
    case "loop_group": {
      const body = context.body(entry.body ?? { entries: [], names: new Map() }, settingsOf(context))
      return { kind: "group", body, ...repetition(context, "loop_group", body) }
    }
    case "workflow":
      return workflow(context)
    default:
      return { kind: "fail", message: "The node is invalid" }
  }
}

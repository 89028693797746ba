/** Runs a graph: each node once those it waits for have settled, from its record if that still stands. */
import { StepId, type StepKind, type StepState } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { type Agent, type Graph, hasGate, type Node, type NodeKey } from "../compile/Model.ts"
import type { StoredWorkflow } from "../compile/Stored.ts"
import { asText } from "../format/Data.ts"
import { ask } from "./Agent.ts"
import { approval } from "./Approval.ts"
import { bash, script } from "./ProcessNodes.ts"
import { reasonToSkip, text } from "./Evaluate.ts"
import { basisOf, fingerprint, subjectOf } from "./Fingerprint.ts"
import { type Iteration, repeat } from "./Loop.ts"
import { PRIVATE_FILE, PRIVATE_FOLDER } from "./RunFolder.ts"
import { failureOf, firstOutput, isRetriable, type Results, type Scope, type Settled } from "./Scope.ts"
import { failure, type Site, type Steps, verdictOf } from "./Steps.ts"
import { child, childInput, fanOut } from "./SubRun.ts"
import { type Task, wait } from "./Tasks.ts"
import { tryFileSystem } from "./Workspace.ts"

/** What a node is to do, and the kind of step that records it. */
interface Plan {
  readonly kind: StepKind | "skip"
  readonly run: () => Task<Settled>
}

const isSameKind = ({ status, ref }: StepState, { kind }: Plan): boolean =>
  status === "skipped" ? kind === "skip" : ref.kind === kind

/**
 * An unfinished node keeps its iterations, its question and its children, even if it was abandoned while an earlier node
 * ran again. A child that somebody stopped stays stopped.
 */
const carriesOn = ({ result, status }: StepState): boolean =>
  result === undefined || status === "skipped" || (result._tag === "Failed" && !isRetriable(result))

/** Whether an unfinished node begins anew when what it asked about has changed. A loop keeps its iterations, and only asks again. */
const startsOver = ({ action }: Node, { result }: StepState): boolean =>
  result === undefined && (action.kind === "approval" || action.kind === "workflow")

export class Scheduler {
  constructor(
    private readonly steps: Steps,
    private readonly workflow: StoredWorkflow
  ) {}

  private asks(node: Node): boolean {
    return hasGate(node) || (node.action.kind === "workflow" && this.workflow.isGated(node.action.version))
  }

  /** `iteration` is the site of the loop iteration that the graph is the body of. */
  *graph({ nodes }: Graph, around: Omit<Scope, "results">, iteration?: Site): Task<Results> {
    const results = new Map<NodeKey, Settled>()
    const scope = { ...around, results }
    const digests = new Map<NodeKey, string>()
    const gates = new Set(around.rules === 1 ? [] : [...nodes.values()].filter((node) => this.asks(node)))
    /** For each settled node, a digest of its result and of all the results upstream of it. */
    const histories = new Map<NodeKey, string>()
    const upstreamOf = ({ waitsFor }: Node) => Array.from(waitsFor, (key) => histories.get(key) ?? "")
    const unsettled = new Map([...nodes.values()].map((node) => [node, node.waitsFor.size]))
    const waiters = new Map([...nodes.keys()].map((key): [NodeKey, Array<Node>] => [key, []]))
    for (const node of nodes.values()) for (const key of node.waitsFor) waiters.get(key)?.push(node)
    const stepIdOf = ({ id }: NodeKey) => StepId.make(iteration?.stepId, id)
    // A resume reconsiders the iteration that a loop has reached, and none before it.
    const isOver =
      iteration !== undefined && [...nodes.keys()].every((key) => this.steps.state.steps.get(stepIdOf(key))?.result)
    return yield* wait<Results>((resume) => {
      const start = (node: Node) => {
        const { key, dependsOn } = node
        const basis = dependsOn.length > 0 && { basis: fingerprint(dependsOn.map((each) => digests.get(each) ?? "")) }
        const subject = gates.has(node) && { subject: fingerprint([iteration?.subject ?? "", ...upstreamOf(node)]) }
        const site: Site = {
          stepId: stepIdOf(key),
          nodeId: key.id,
          nodeName: iteration ? `${iteration.nodeName}.${key.id}` : key.id,
          parent: iteration?.parent,
          meta: { kind: key.kind, ...iteration?.meta, ...basis, ...subject },
          ...subject
        }
        this.steps.tasks.spawn(this.node(node, site, scope, isOver), (settled) => {
          results.set(key, settled)
          const digest = this.digest(settled, site)
          digests.set(key, digest)
          if (gates.size > 0) histories.set(key, fingerprint([digest, ...upstreamOf(node)]))
          for (const waiter of waiters.get(key) ?? []) {
            const left = (unsettled.get(waiter) ?? 0) - 1
            unsettled.set(waiter, left)
            if (left === 0) start(waiter)
          }
          if (results.size === nodes.size) resume(results)
        })
      }
      for (const node of nodes.values()) if (node.waitsFor.size === 0) start(node)
    })
  }

  /**
   * What the nodes that depend on this one compare, to tell whether they must run again. Each failure is a new one, so a
   * node that cleans up after it runs each time. An answer about another subject is a new one too, so it is acted on.
   */
  private digest(settled: Settled, { stepId }: Site): string {
    const recorded = this.steps.state.steps.get(stepId)
    if (settled.status === "completed") return fingerprint(settled.output) + ((recorded && subjectOf(recorded)) ?? "")
    return settled.status === "failed"
      ? `failed ${this.steps.state.steps.get(settled.stepId)?.lastPosition}`
      : "skipped"
  }

  /** Whether a record whose dependencies have not changed is the node's result. */
  private stands({ alwaysRun }: Node, recorded: StepState): boolean {
    const { resumption, workspace } = this.steps
    const isDueAgain = alwaysRun && !workspace.journal.dry && resumption.reconsiders(recorded)
    return recorded.status === "failed" || (recorded.status === "completed" && !isDueAgain)
  }

  private *node(node: Node, site: Site, scope: Scope, isOver: boolean): Task<Settled> {
    const settled = yield* this.perform(node, site, scope, isOver)
    if (settled.status !== "completed") return settled
    if (node.savesOutput) {
      const saved = yield* this.save(site, asText(settled.output))
      if (saved.status === "failed") return saved
    }
    return node.action.kind === "cancel" ? yield* this.steps.tasks.cancel(asText(settled.output)) : settled
  }

  private *perform(node: Node, site: Site, scope: Scope, isOver: boolean): Task<Settled> {
    const { state, tasks } = this.steps
    const recorded = state.steps.get(site.stepId)
    const isCurrent = recorded !== undefined && basisOf(recorded) === site.meta?.["basis"]
    const hasNewSubject = recorded !== undefined && subjectOf(recorded) !== site.subject
    if (isCurrent && (isOver || (!hasNewSubject && this.stands(node, recorded))))
      return yield* this.replay(node, site, recorded)
    const plan = this.plan(node, site, scope)
    const isKept = (step: StepState) =>
      carriesOn(step) && isSameKind(step, plan) && !(hasNewSubject && startsOver(node, step))
    if (recorded && !isKept(recorded)) yield* tasks.forget([site.stepId])
    return yield* plan.run()
  }

  /** Asks for a recorded result, and evaluates nothing: the node's condition and references may no longer hold. */
  private *replay({ action }: Node, site: Site, { ref }: StepState): Task<Settled> {
    if (ref.kind !== "child" || action.kind !== "workflow") return yield* this.steps.record(site, Either.right(""))
    const request = { ...site, kind: "child", workflow: action.name, input: { value: undefined } } as const
    return this.steps.settle(site.stepId, yield* this.steps.tasks.request(request))
  }

  private save(site: Site, output: string): Task<Settled> {
    const { workspace } = this.steps
    const folder = join(workspace.folder.artifacts, "nodes")
    const write = tryFileSystem("save the output", () => {
      mkdirSync(folder, PRIVATE_FOLDER)
      writeFileSync(join(folder, `${StepId.make(undefined, site.nodeName)}.md`), output, PRIVATE_FILE)
    })
    const saving = {
      ...site,
      stepId: `${site.stepId}/#artifact`,
      nodeName: `${site.nodeName}:artifact`,
      meta: undefined
    }
    return this.steps.work(saving, () => Effect.as(write, ""))
  }

  private agent(site: Site, agent: Agent, scope: Scope): Task<Settled> {
    return this.steps.work(site, (step) => ask(this.steps.workspace, step, site.nodeId, agent, scope), agent.retry)
  }

  private *prompt(agent: Agent, site: Site, scope: Scope): Task<Iteration> {
    return { verdict: verdictOf(yield* this.agent(site, agent, scope)), results: new Map(), stepIds: [site.stepId] }
  }

  private *body(graph: Graph, site: Site, scope: Scope): Task<Iteration> {
    const results = yield* this.graph(graph, scope, site)
    const failed = failureOf(graph, results)
    return {
      verdict: failed ? Either.left(failed) : Either.right(firstOutput(graph, results)),
      results,
      stepIds: [...graph.nodes.keys()].map(({ id }) => StepId.make(site.stepId, id))
    }
  }

  private plan(node: Node, site: Site, scope: Scope): Plan {
    const { steps } = this
    const { workspace } = steps
    const { action } = node
    const step = (run: Plan["run"]): Plan => ({ kind: "step", run })
    const fail = ({ message }: { readonly message: string }) => step(() => steps.record(site, failure(message)))
    const composite = (inside: Parameters<Steps["composite"]>[1]) => step(() => steps.composite(site, inside))
    const skipped = reasonToSkip(node, scope)
    if (Either.isLeft(skipped)) return fail(skipped.left)
    const reason = skipped.right
    if (reason !== undefined) return { kind: "skip", run: () => steps.skip(site, reason) }
    switch (action.kind) {
      case "bash":
        return step(() => steps.work(site, (info) => bash(workspace, info, action, scope), action.retry))
      case "script":
        return step(() => steps.work(site, (info) => script(workspace, info, action, scope), action.retry))
      case "agent":
        return step(() => this.agent(site, action.agent, scope))
      case "cancel":
        return step(() => steps.work(site, () => text(action.reason, scope)))
      case "fail":
        return fail(action)
      case "approval":
        return composite(() => approval(steps, site, action, scope))
      case "loop":
        return composite(() => repeat(steps, site, node, action, scope, this.prompt.bind(this, action.agent)))
      case "group":
        return composite(() => repeat(steps, site, node, action, scope, this.body.bind(this, action.body)))
      case "workflow": {
        const { fanOut: fan } = action
        if (fan) return composite(() => fanOut(steps, site, action, fan, scope))
        return Either.match(childInput(steps, action, scope), {
          onLeft: fail,
          onRight: (input) => ({ kind: "child", run: () => child(steps, site, action, input) })
        })
      }
    }
  }
}

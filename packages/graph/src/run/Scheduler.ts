/** Runs a graph: each node once those it waits for have settled, from its record if that is still valid. */
import { StepId, type StepKind, type StepState } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { type ActionOf, type Agent, type Graph, hasGate, type Node, type NodeKey } from "../compile/Model.ts"
import type { StoredWorkflow } from "../compile/Stored.ts"
import { asText } from "../format/Data.ts"
import { askAgent } from "./Agent.ts"
import { approval } from "./Approval.ts"
import { bash, script } from "./ProcessNodes.ts"
import { reasonToSkip, text } from "./Evaluate.ts"
import { basisOf, fingerprint, subjectOf } from "./Fingerprint.ts"
import { iterationIn, type NodePosition } from "./History.ts"
import { type Iteration, repeat } from "./Loop.ts"
import { limitsFor } from "./Quotas.ts"
import { PRIVATE_FILE, PRIVATE_FOLDER } from "./RunFolder.ts"
import { failureOf, firstOutput, isRetriable, type Results, type Scope, type Settled } from "./Scope.ts"
import { failure, type StepIdentity, type Steps, outcomeOf } from "./Steps.ts"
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
const keepsItsRecord = ({ result, status }: StepState): boolean =>
  result === undefined || status === "skipped" || (result._tag === "Failed" && !isRetriable(result))

/** Whether an unfinished node begins anew once its subject has changed. A loop goes on, and only asks again. */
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

  /** If the graph is the body of a loop, `iteration` is the step of this iteration. */
  *graph(
    graph: Graph,
    around: Omit<Scope, "results">,
    iteration?: StepIdentity,
    group?: NodePosition["group"]
  ): Task<Results> {
    const { nodes } = graph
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
    const isPastIteration =
      iteration !== undefined && [...nodes.keys()].every((key) => this.steps.state.steps.get(stepIdOf(key))?.result)
    return yield* wait<Results>((resume) => {
      const start = (node: Node) => {
        const { key, dependsOn } = node
        const basis = dependsOn.length > 0 && { basis: fingerprint(dependsOn.map((each) => digests.get(each) ?? "")) }
        const subject = gates.has(node) && { subject: fingerprint([iteration?.subject ?? "", ...upstreamOf(node)]) }
        const identity: StepIdentity = {
          stepId: stepIdOf(key),
          nodeId: key.id,
          nodeName: iteration ? `${iteration.nodeName}.${key.id}` : key.id,
          parent: iteration?.parent,
          meta: { kind: key.kind, ...iteration?.meta, ...basis, ...subject },
          ...subject
        }
        this.steps.tasks.spawn(this.node(node, identity, scope, { graph, key, group }, isPastIteration), (settled) => {
          results.set(key, settled)
          const digest = this.digest(settled, identity)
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
  private digest(settled: Settled, { stepId }: StepIdentity): string {
    const recorded = this.steps.state.steps.get(stepId)
    if (settled.status === "completed") return fingerprint(settled.output) + ((recorded && subjectOf(recorded)) ?? "")
    return settled.status === "failed"
      ? `failed ${this.steps.state.steps.get(settled.stepId)?.lastPosition}`
      : "skipped"
  }

  /** Whether the node keeps this result, given that its dependencies have not changed. */
  private isStillValid({ alwaysRun }: Node, recorded: StepState): boolean {
    const { resumption, workspace } = this.steps
    const isDueAgain = alwaysRun && !workspace.journal.dry && resumption.reconsiders(recorded)
    return recorded.status === "failed" || (recorded.status === "completed" && !isDueAgain)
  }

  private *node(
    node: Node,
    identity: StepIdentity,
    scope: Scope,
    position: NodePosition,
    isPastIteration: boolean
  ): Task<Settled> {
    const settled = yield* this.perform(node, identity, scope, position, isPastIteration)
    if (settled.status !== "completed") return settled
    if (node.savesOutput) {
      const saved = yield* this.save(identity, asText(settled.output))
      if (saved.status === "failed") return saved
    }
    return node.action.kind === "cancel" ? yield* this.steps.tasks.cancel(asText(settled.output)) : settled
  }

  private *perform(
    node: Node,
    identity: StepIdentity,
    scope: Scope,
    position: NodePosition,
    isPastIteration: boolean
  ): Task<Settled> {
    const { state, tasks } = this.steps
    const recorded = state.steps.get(identity.stepId)
    const isCurrent = recorded !== undefined && basisOf(recorded) === identity.meta?.["basis"]
    const hasNewSubject = recorded !== undefined && subjectOf(recorded) !== identity.subject
    if (isCurrent && (isPastIteration || (!hasNewSubject && this.isStillValid(node, recorded))))
      return yield* this.replay(node, identity, recorded)
    const plan = this.plan(node, identity, scope, position)
    const isKept = (step: StepState) =>
      keepsItsRecord(step) && isSameKind(step, plan) && !(hasNewSubject && startsOver(node, step))
    if (recorded && !isKept(recorded)) yield* tasks.forget([identity.stepId])
    return yield* plan.run()
  }

  /** Asks for a recorded result, and evaluates nothing: the node's condition and references may no longer hold. */
  private *replay({ action }: Node, identity: StepIdentity, { ref }: StepState): Task<Settled> {
    if (ref.kind !== "child" || action.kind !== "workflow") return yield* this.steps.record(identity, Either.right(""))
    const request = { ...identity, kind: "child", workflow: action.name, input: { value: undefined } } as const
    return this.steps.settle(identity.stepId, yield* this.steps.tasks.request(request))
  }

  private save(identity: StepIdentity, output: string): Task<Settled> {
    const { workspace } = this.steps
    const folder = join(workspace.folder.artifacts, "nodes")
    const write = tryFileSystem("save the output", () => {
      mkdirSync(folder, PRIVATE_FOLDER)
      writeFileSync(join(folder, `${StepId.make(undefined, identity.nodeName)}.md`), output, PRIVATE_FILE)
    })
    const saving = {
      ...identity,
      stepId: `${identity.stepId}/#artifact`,
      nodeName: `${identity.nodeName}:artifact`,
      meta: undefined
    }
    return this.steps.work(saving, () => Effect.as(write, ""))
  }

  private *prompt(agent: Agent, position: NodePosition, identity: StepIdentity, scope: Scope): Task<Iteration> {
    return {
      outcome: outcomeOf(yield* askAgent(this.steps, identity, agent, scope, position)),
      results: new Map(),
      stepIds: [identity.stepId]
    }
  }

  private *body(
    { body: graph, isFresh }: ActionOf<"group">,
    stepId: string,
    identity: StepIdentity,
    scope: Scope
  ): Task<Iteration> {
    const results = yield* this.graph(graph, scope, identity, {
      stepId,
      iteration: iterationIn(identity.meta) ?? 1,
      isFresh
    })
    const failed = failureOf(graph, results)
    return {
      outcome: failed ? Either.left(failed) : Either.right(firstOutput(graph, results)),
      results,
      stepIds: [...graph.nodes.keys()].map(({ id }) => StepId.make(identity.stepId, id))
    }
  }

  private plan(node: Node, identity: StepIdentity, scope: Scope, position: NodePosition): Plan {
    const { steps } = this
    const { workspace } = steps
    const { action } = node
    const step = (run: Plan["run"]): Plan => ({ kind: "step", run })
    const fail = ({ message }: { readonly message: string }) => step(() => steps.record(identity, failure(message)))
    const composite = (inside: Parameters<Steps["composite"]>[1]) => step(() => steps.composite(identity, inside))
    const skipped = reasonToSkip(node, scope)
    if (Either.isLeft(skipped)) return fail(skipped.left)
    const reason = skipped.right
    if (reason !== undefined) return { kind: "skip", run: () => steps.skip(identity, reason) }
    const quotas = limitsFor(workspace, node, scope)
    if (Either.isLeft(quotas)) return fail(quotas.left)
    const limited = (work: StepIdentity): StepIdentity => ({ ...work, quotas: quotas.right })
    switch (action.kind) {
      case "bash":
        return step(() => steps.work(limited(identity), (info) => bash(workspace, info, action, scope), action.retry))
      case "script":
        return step(() => steps.work(limited(identity), (info) => script(workspace, info, action, scope), action.retry))
      case "agent":
        return step(() => askAgent(steps, limited(identity), action.agent, scope, position))
      case "cancel":
        return step(() => steps.work(identity, () => text(action.reason, scope)))
      case "fail":
        return fail(action)
      case "approval":
        return composite(() => approval(steps, identity, action, scope))
      case "loop":
        return composite(() =>
          repeat(steps, identity, node, action, scope, (here, inner) =>
            this.prompt(action.agent, position, limited(here), inner)
          )
        )
      case "group":
        return composite(() =>
          repeat(steps, identity, node, action, scope, this.body.bind(this, action, identity.stepId))
        )
      case "workflow": {
        const { fanOut: fan } = action
        if (fan) return composite(() => fanOut(steps, identity, action, fan, scope, limited))
        return Either.match(childInput(steps, action, scope), {
          onLeft: fail,
          onRight: (input) => ({ kind: "child", run: () => child(steps, limited(identity), action, input) })
        })
      }
    }
  }
}

/** What a command that stays with a run does next, and what a signal to it means. Pure decisions over the tree. */
import { type RunState } from "@runfold/core"
import { dueAt } from "@runfold/core/internal"
import type { Ownership } from "./Owners.ts"
import { openSteps, type RunNode, type Tree } from "./Tree.ts"

export interface Attempt {
  /** The run's position when it was last resumed here, and the time at which that answered. */
  readonly position: number
  readonly at: number
}

export interface Situation {
  readonly tree: Tree
  readonly now: number
  /** The runs that are being resumed here. */
  readonly busy: ReadonlySet<string>
  readonly attempts: ReadonlyMap<string, Attempt>
  /** The runs whose code this process lacks. */
  readonly unrunnable: ReadonlySet<string>
}

export interface Plan {
  readonly resume: ReadonlyArray<string>
  /** When to look again, if nothing happens before. */
  readonly wakeAt: number | undefined
  /** Nothing more will happen without a person or another program. */
  readonly settled: boolean
}

/** How often to ask for a run that another process holds, in case that one has died or lost its lease. */
const RETRY_MS = 1000

const hasTimer = (state: RunState): boolean =>
  openSteps(state).some(({ wait }) => wait?.kind === "sleep" || wait?.kind === "retry")

/** A timeout on a wait for a signal is no reason to stay: it may be days off, and the signal is what is expected. */
const movesByItself = ({ state }: RunNode, now: number): boolean =>
  state.status !== "paused" || hasTimer(state) || (dueAt(state) ?? Infinity) <= now

/** A parent that is having a turn, or is about to, takes care of those children that have not paused. */
const isLeftToParent = ({ parent, state }: RunNode): boolean =>
  state.status !== "paused" && (parent?.state.status === "running" || parent?.state.status === "pending")

/** Between a child's end and the event that wakes its parent, the parent only seems to be at rest. */
const endedChildren = ({ state }: RunNode, tree: Tree): Array<RunNode> =>
  state.status === "paused"
    ? [...state.openChildren].flatMap((runId) => tree.get(runId) ?? []).filter((child) => child.state.ending)
    : []

export const plan = ({ attempts, busy, unrunnable, now, tree }: Situation): Plan => {
  const isTried = ({ runId, state }: RunNode) => attempts.get(runId)?.position === state.position
  const open = tree.open.filter((run) => !run.state.held && !(unrunnable.has(run.runId) && isTried(run)))
  const resume = open
    .flatMap((run) => endedChildren(run, tree))
    .filter((child) => !busy.has(child.runId) && !isTried(child))
    .map(({ runId }) => runId)
  let wakeAt = Infinity
  for (const run of open) {
    if (busy.has(run.runId) || isLeftToParent(run)) continue
    const { owner, status } = run.state
    const last = attempts.get(run.runId)
    const notBefore = last && (owner || isTried(run)) ? last.at + RETRY_MS : 0
    const at = Math.max(notBefore, status === "paused" ? (dueAt(run.state) ?? Infinity) : 0)
    if (at <= now) resume.push(run.runId)
    else wakeAt = Math.min(wakeAt, at)
  }
  const isOver = tree.top?.state.ending !== undefined
  return {
    resume: isOver ? [] : resume,
    wakeAt: isOver || wakeAt === Infinity ? undefined : wakeAt,
    settled: busy.size === 0 && (isOver || (resume.length === 0 && !open.some((run) => movesByItself(run, now))))
  }
}

const isBelow = (run: RunNode, others: ReadonlyArray<RunNode>): boolean =>
  run.parent !== undefined && (others.includes(run.parent) || isBelow(run.parent, others))

export const isAtRest = (tree: Tree): boolean => tree.open.every(({ state }) => state.status === "paused")

/** The runs that SIGINT or SIGTERM cancels. It leaves alone what has ended, waits for someone, or is another's. */
export const toCancel = (tree: Tree, ownership: Ownership): ReadonlyArray<RunNode> => {
  const { open, top } = tree
  const held = (by: ReturnType<Ownership>) => open.filter(({ state }) => state.owner && ownership(state.owner) === by)
  const mine = held("mine")
  if (top === undefined || top.state.ending || held("alive").length > 0)
    return mine.filter((run) => !isBelow(run, mine))
  const waitsForSomeone = tree.waiting("signal").length + tree.waiting("external").length > 0
  return waitsForSomeone && isAtRest(tree) ? [] : [top]
}

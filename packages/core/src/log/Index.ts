/** How runs map onto streams and their indexed headers. */
import type { StreamIdentity, StreamIndex } from "../store/EventStore.ts"
import { dueAt, needsCode, rootOf } from "./Derived.ts"
import type { Pin } from "./Event.ts"
import type { RunState } from "./RunState.ts"

export const RUN_KIND = "run"

export const streamIdOf = (runId: string): string => `run/${runId}`
export const runIdOf = (streamId: string): string => streamId.slice("run/".length)

export const EFFECT_RUNNER = "effect"

/** The route of work that needs no code. */
export const ANY_WORKER = "any"

export const runnerRoute = (runner: string): string => `runner:${runner}`

/** Effect code is only where it was loaded; a stored definition is wherever its runner is. */
export const routeOf = ({ runner, workflow, version }: Pin): string =>
  runner === EFFECT_RUNNER ? `workflow:${encodeURIComponent(workflow)}@${version}` : runnerRoute(runner)

const CANCEL_MARK = "cancel:"

/** Goes to the same workers as `route`, and lets a header tell of a cancel until its run has ended. */
export const cancelRoute = (route: string): string => CANCEL_MARK + route

/** Only a cancel offers an open run to any worker. */
export const isCancelling = ({ open, route }: StreamIndex): boolean =>
  open && (route === ANY_WORKER || route.startsWith(CANCEL_MARK))

/** Who can take the run further. */
export const currentRoute = (state: RunState): string => {
  if (state.ending || !needsCode(state)) return ANY_WORKER
  return state.cancel ? cancelRoute(routeOf(state.created)) : routeOf(state.created)
}

export const identityOf = (state: RunState): StreamIdentity => ({
  kind: RUN_KIND,
  name: state.created.workflow,
  parent: state.created.parent ? streamIdOf(state.created.parent.runId) : null,
  root: streamIdOf(rootOf(state)),
  createdAt: state.created.at
})

/** Whether an ended run has a parent to wake or descendants to end. It stays due until that is done. */
export const leavesWork = (hasParent: boolean, status: RunState["status"]): boolean =>
  hasParent || status === "terminated"

/** The header that the log alone implies. It has no lease, and leaves an ended run's idempotent clean-up to do again. */
export const indexOf = (state: RunState): StreamIndex => ({
  status: state.status,
  open: state.ending === undefined,
  held: state.held,
  route: currentRoute(state),
  dueAt:
    dueAt(state) ??
    (state.ending && leavesWork(state.created.parent !== undefined, state.status) ? state.updatedAt : null),
  leaseUntil: null,
  owner: state.owner ? JSON.stringify(state.owner) : null
})

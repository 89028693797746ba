/** The `workflow` node: one child run, or one for each item. */
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import type { ActionOf, FanOut } from "../compile/Model.ts"
import { asText, type Data, isList, toJson } from "../format/Data.ts"
import { quote } from "../format/Suggest.ts"
import { evaluate, type Evaluated, readJson, refuse, text, values } from "./Evaluate.ts"
import { basisOf, fingerprint } from "./Fingerprint.ts"
import type { RunInput } from "./Input.ts"
import { type Failed, type Scope, type Settled, summarize } from "./Scope.ts"
import { failure, type StepIdentity, type Steps, type NodeOutcome, nestedStep } from "./Steps.ts"
import { type Task, wait } from "./Tasks.ts"
import type { Workspace } from "./Workspace.ts"

const MAX_CHAIN = 5

type SubRun = ActionOf<"workflow">

const placeOfChild = ({ checkout, input }: Workspace, { isIsolated }: SubRun, { rules }: Scope): Partial<RunInput> => {
  const { current, baseBranch } = checkout
  if (rules === 1) return {}
  if (isIsolated) return { baseBranch, worktree: true, sharedWorktree: undefined }
  return { baseBranch, worktree: current || input.worktree === false ? false : undefined, sharedWorktree: current }
}

export const childInput = ({ workspace, state }: Steps, action: SubRun, scope: Scope): Evaluated<RunInput> =>
  Either.gen(function* () {
    const callers = [...workspace.input.callers, state.created.workflow]
    const chain = [...callers, action.name].join(" → ")
    if (callers.includes(action.name)) return yield* refuse(`A workflow cannot start itself: ${chain}`)
    if (callers.length >= MAX_CHAIN) return yield* refuse(`A chain has at most ${MAX_CHAIN} runs: ${chain}`)
    const given = { arguments: yield* text(action.input, scope), inputs: yield* values(action.inputs, scope) }
    return { ...workspace.input, ...placeOfChild(workspace, action, scope), ...given, callers }
  })

export function* child(
  steps: Steps,
  identity: StepIdentity,
  { name, version }: SubRun,
  input: RunInput
): Task<Settled> {
  const { hide, salt } = steps.workspace.secrets
  // As JSON text, the inputs keep the spelling of their numbers.
  const inputs = toJson(Record.map(input.inputs, hide))
  const value = { ...input, arguments: hide(input.arguments), inputs, secretSalt: salt }
  const result = yield* steps.tasks.request({ ...identity, kind: "child", workflow: name, version, input: { value } })
  return steps.settle(identity.stepId, result)
}

const itemsOf = ({ items }: FanOut, scope: Scope): Evaluated<ReadonlyArray<Data>> =>
  Either.flatMap(evaluate(items, scope), (value) => {
    const list = typeof value === "string" ? readJson(value, scope) : value
    return isList(list) ? Either.right(list) : refuse(`"items" must be a JSON array, not ${quote(value)}`)
  })

const unsuccessful = ({ error }: Failed) => {
  const { status, reason } = error.name === "ChildStopped" ? (error.data ?? {}) : {}
  return {
    archon_failed: true,
    error: Predicate.isString(reason) ? reason : error.message,
    status: Predicate.isString(status) ? status : "failed"
  }
}

export function* fanOut(
  steps: Steps,
  identity: StepIdentity,
  action: SubRun,
  fan: FanOut,
  scope: Scope,
  limited: (child: StepIdentity) => StepIdentity
): Task<NodeOutcome> {
  const given = Either.all({ shared: childInput(steps, action, scope), items: itemsOf(fan, scope) })
  if (Either.isLeft(given)) return failure(given.left.message)
  const { shared, items } = given.right
  // A digest must be the same whichever secrets this process has, and must give none away.
  const asStored = Either.getOrElse(
    itemsOf(fan, { ...scope, secrets: { ...scope.secrets, reveal: (value) => value } }),
    () => steps.workspace.secrets.hide(items)
  )
  const slots = items.map((item, index) => ({
    item,
    identity: {
      ...nestedStep(identity, String(index), {
        index,
        count: items.length,
        item: steps.workspace.secrets.mask(quote(asStored[index] ?? null)),
        basis: fingerprint(asStored[index] ?? null)
      }),
      nodeName: `${identity.nodeName}[${index}]`
    }
  }))
  // After a resume the items may be others, and the child of one item must not stand in for another.
  const stale = slots.filter(({ identity: { stepId, meta } }) => {
    const recorded = steps.state.steps.get(stepId)
    return recorded !== undefined && basisOf(recorded) !== meta?.["basis"]
  })
  if (stale.length > 0) yield* steps.tasks.forget(stale.map((slot) => slot.identity.stepId))

  const results: Array<Settled> = []
  const queue = slots.entries()
  function* lane(): Task<void> {
    for (const [index, { item, identity: slot }] of queue) {
      const inputs = fan.as === undefined ? shared.inputs : { ...shared.inputs, [fan.as]: item }
      results[index] = yield* child(steps, limited(slot), action, { ...shared, arguments: asText(item), inputs })
    }
  }
  yield* wait<void>((resume) => {
    let open = fan.maxParallel
    for (let count = open; count > 0; count--) steps.tasks.spawn(lane(), () => --open === 0 && resume())
  })

  const failures = results.flatMap((result, index) =>
    result.status === "failed"
      ? [{ ...result, text: `Item ${index}, ${quote(items[index])}: ${result.error.message}` }]
      : []
  )
  if (fan.allMustComplete && failures.length > 0) return Either.left(summarize(failures))
  return Either.right(
    results.map((result) =>
      result.status === "failed" ? unsuccessful(result) : "output" in result ? result.output : ""
    )
  )
}

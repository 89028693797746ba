/**
 * Watches `then` and the promise combinators, to learn which signal waits and which tasks have lost a race. The
 * combinators settle in the same job as the VM's own, because the order of steps in recorded runs depends on that.
 */
import { Demand, type Task } from "@runfold/step/code"
import { currentTask, observe, promiseDemands, promiseTasks } from "./AsyncContext.ts"
import { define } from "./Builtins.ts"

export const trackDemand = (promise: object, demand: Demand): void => void promiseDemands.set(promise, demand)

/** While a combinator calls `then` on one of its promises: what is to follow that promise. */
let combinatorDemand: (() => Demand) | undefined

export const followThen = (source: object, derived: object): void => {
  const sourceDemand = promiseDemands.get(source)
  if (sourceDemand === undefined) return
  const demand = combinatorDemand?.() ?? new Demand()
  demand.follow(sourceDemand)
  promiseDemands.set(derived, demand)
  currentTask().scope.onBodyEnd(() => demand.drop())
}

type Combinator = (this: PromiseConstructor, items: Iterable<unknown>) => Promise<unknown>

/** `decidedBy` are the ends of one promise that make the others lose. */
const watch = (native: Combinator, decidedBy: ReadonlyArray<"value" | "error">): Combinator =>
  function (items) {
    const tasks: Array<Task> = []
    let demand: Demand | undefined
    let isDecided = false

    const decide = (end: "value" | "error", winner: Task | undefined) => () => {
      if (isDecided || !decidedBy.includes(end)) return
      isDecided = true
      demand?.release()
      for (const task of tasks) if (task !== winner) task.lose()
    }

    function* watched(constructor: PromiseConstructor) {
      for (const item of items) {
        const promise = constructor.resolve(item)
        const task = promiseTasks.get(promise)
        if (task) tasks.push(task)
        if (decidedBy.length > 0) observe(promise, decide("value", task), decide("error", task))
        combinatorDemand = () => (demand ??= new Demand())
        try {
          yield promise
        } finally {
          combinatorDemand = undefined
        }
      }
    }

    const combined = native.call(this, watched(this))
    const combinedTask = promiseTasks.get(combined)
    if (combinedTask) combinedTask.parts = tasks
    if (demand) promiseDemands.set(combined, demand)
    return combined
  }

export const installCombinators = (): void => {
  const deciders = { race: ["value", "error"], any: ["value"], all: [], allSettled: [] } as const
  for (const [name, decidedBy] of Object.entries(deciders)) {
    define(Promise, name, watch(Reflect.get(Promise, name), decidedBy))
  }
}

/** The task of the workflow code that is running, kept across `await`. */
import type { Task } from "@runfold/step/code"
import { AsyncLocalStorage } from "node:async_hooks"

const tasks = new AsyncLocalStorage<Task | undefined>()

export const runningTask = (): Task | undefined => tasks.getStore()

/** With `undefined`, `f` is the engine's own work, and the promises that it makes are no workflow's. */
export const within = <A>(task: Task | undefined, f: () => A): A => tasks.run(task, f)

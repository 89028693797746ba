/**
 * One line of asynchronous code: a scope's body, a branch of `step.race`, or an async function that one of them called.
 * A step belongs to the task that calls it, which gives it its scope and says whether it is part of a race's loser.
 */
import type { StepScope } from "./StepScope.ts"

export class Task {
  private isLoser = false
  /** The tasks that this one only combines, as `Promise.all` does. They lose with it. */
  parts: ReadonlyArray<Task> | undefined

  constructor(
    readonly scope: StepScope,
    /** The branch of `step.race` that the task is in, which is part of its steps' ids. */
    readonly branch?: string,
    private readonly caller?: Task
  ) {}

  /** A task that this one calls. */
  fork(branch = this.branch): Task {
    return new Task(this.scope, branch, this)
  }

  lose(): void {
    if (this.isLoser) return
    this.isLoser = true
    for (const part of this.parts ?? []) part.lose()
  }

  get hasLost(): boolean {
    let { isLoser, caller } = this
    while (!isLoser && caller) ({ isLoser, caller } = caller)
    return isLoser
  }
}

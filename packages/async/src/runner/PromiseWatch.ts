/**
 * Follows the promises that workflow code makes, to learn two things that the language does not tell.
 *
 * - Whether a body waits only for steps. Only then may the run pause, and enter that body again later. A body that also
 *   waits for a request, a timer or anything unknown keeps the turn.
 * - Which rejections code that calls steps leaves unhandled. Node would end the process for one, and again at each replay, even
 *   if the code means to await it after its next step.
 *
 * V8's hooks are on only while some workflow code or body runs.
 */
import type { StepScope } from "@runfold/step/code"
import { promiseHooks } from "node:v8"
import { callersOf } from "./Callers.ts"
import { runningTask } from "./Tasks.ts"

interface Known {
  /** Missing if no workflow code made it. */
  readonly watch?: PromiseWatch
  /** What will settle it: a step, other promises (as for an async function, `then` or `Promise.all`), or anything else. */
  settledBy: "step" | "promises" | "outside"
  isFollowed?: true
  isSettled?: true
  onSettled?: Array<() => void>
}

const known = new WeakMap<object, Known>()
const watches = new WeakMap<StepScope, PromiseWatch>()

/** Set while this module makes a promise of its own. */
let isGuarding = false

/** A look at the stack takes microseconds. After this many since a body last called a step, its promises count as unknown. */
const MAX_LOOKS = 2000

const isMadeByPromises = (): boolean => {
  const maker = callersOf(onInit, 2).find((site) => site.getFileName() !== "node:internal/promise_hooks")
  if (maker === undefined || maker.isConstructor() || maker.getFunctionName() === "withResolvers") return false
  return !maker.getFileName()?.startsWith("node:")
}

/** `source` is the promise that this one follows, by `await` or `then`. */
function onInit(promise: Promise<unknown>, source: Promise<unknown> | undefined): void {
  const scope = isGuarding ? undefined : runningTask()?.scope
  if (scope && !scope.isOver) watches.get(scope)?.noteMade(promise, source)
}

const onSettled = (promise: Promise<unknown>): void => {
  const found = known.get(promise)
  if (found === undefined) return
  found.isSettled = true
  for (const listener of found.onSettled?.splice(0) ?? []) listener()
}

/** Whether the promise job that is running has followed any promise. */
let hasJobFollowed = false

const beforeJob = (): void => void (hasJobFollowed = false)

const afterJob = (promise: Promise<unknown>): void => {
  const found = known.get(promise)
  if (found && !found.isSettled) found.watch?.noteJob(found)
}

const HOOKS = { init: onInit, settled: onSettled, before: beforeJob, after: afterJob }

let holders = 0
let stopHooks: (() => void) | undefined

/** Keeps the hooks on until its answer is called. */
export const holdHooks = (): (() => void) => {
  if (holders++ === 0) stopHooks = promiseHooks.createHook(HOOKS) as () => void
  let isHeld = true
  return () => {
    if (isHeld && --holders === 0) stopHooks?.()
    isHeld = false
  }
}

export class PromiseWatch {
  /** The promises by which the body now waits for a step, or for what is outside. */
  private readonly waits = { step: new Set<Known>(), outside: new Set<Known>() }
  private looks = 0
  /** The promises of the body's async functions, until it first uses a step. A body that never does is left to Node. */
  private unguarded: Array<Promise<unknown>> | undefined

  /** `onStir` says that a body which uses steps has moved, so that `onlyWaits` may be about to change. */
  constructor(
    private readonly scope: StepScope,
    private readonly onStir: () => void
  ) {
    watches.set(scope, this)
    if (this.isBody) this.unguarded = []
  }

  /** Ask only while no promise job is left. */
  get onlyWaits(): boolean {
    return this.waits.outside.size === 0 && (this.waits.step.size > 0 || this.scope.unanswered.size > 0)
  }

  private get isBody(): boolean {
    return this.scope.path !== undefined
  }

  private stir(): void {
    if (this.isBody && this.unguarded === undefined) this.onStir()
  }

  private useSteps(): void {
    for (const promise of this.unguarded ?? []) this.guard(promise)
    this.unguarded = undefined
  }

  /** Gives what ends the wait, if `promise` has not settled by then. */
  private wait(on: "step" | "outside", promise: Known): () => void {
    const end = () => void (this.waits[on].delete(promise) && this.stir())
    this.waits[on].add(promise)
    ;(promise.onSettled ??= []).push(end)
    return end
  }

  noteMade(promise: Promise<unknown>, source: Promise<unknown> | undefined): void {
    const isOutside = this.isBody && source === undefined && (++this.looks > MAX_LOOKS || !isMadeByPromises())
    const made: Known = { watch: this, settledBy: isOutside ? "outside" : "promises" }
    known.set(promise, made)
    if (source) this.noteFollower(made, source)
    this.stir()
    if (isOutside) return
    if (this.unguarded === undefined) this.guard(promise)
    else if (source === undefined) this.unguarded.push(promise)
  }

  private noteFollower(follower: Known, source: object): void {
    const followed: Known = known.get(source) ?? { settledBy: "outside" }
    hasJobFollowed = followed.isFollowed = true
    followed.watch?.scope.unhandled.delete(source)
    if (!this.isBody || followed.isSettled || followed.settledBy === "promises") return
    if (followed.settledBy === "step") this.useSteps()
    // Of a promise that was made elsewhere, only the follower's end is heard.
    const end = this.wait(followed.settledBy, follower)
    ;(followed.onSettled ??= []).push(end)
  }

  /**
   * A job has left this promise unsettled, since it was resolved with a thenable. Unless the job that calls its `then`
   * follows some promise, that thenable waits for a callback, as a query of some database clients does.
   */
  noteJob(promise: Known): void {
    if (!this.isBody) return
    if (hasJobFollowed) this.waits.outside.delete(promise)
    else this.wait("outside", promise)
  }

  /** The scope's code has called a step, which will settle this promise. */
  noteStep(promise: Promise<unknown>): void {
    known.set(promise, { watch: this, settledBy: "step" })
    this.looks = 0
    this.useSteps()
    this.noteCall(promise)
  }

  /** For what `step` and `emit` give. At the top level every promise is guarded already. */
  noteCall(promise: Promise<unknown>): void {
    if (this.isBody) this.guard(promise)
  }

  /** Takes a rejection from Node, and leaves it to the scope: if it is unhandled at its end, the scope has thrown it. */
  private guard(promise: Promise<unknown>): void {
    if (Object.getPrototypeOf(promise) !== Promise.prototype) return
    isGuarding = true
    void Promise.prototype.then.call(promise, undefined, (reason: unknown) => {
      if (!known.get(promise)?.isFollowed) this.scope.unhandled.set(promise, reason)
    })
    isGuarding = false
  }
}

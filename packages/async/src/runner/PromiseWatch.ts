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
  isFollowed?: boolean
  isSettled?: true
  onSettled?: Array<() => void>
}

const known = new WeakMap<object, Known>()
const watches = new WeakMap<StepScope, PromiseWatch>()

/** Set while this module makes a promise of its own. */
let isGuarding = false

/**
 * A look at the stack takes microseconds. From its start and from each step that it calls, a body gets this many, and more
 * as time passes: enough for a long stream, and not for a tight loop. Its other promises count as unknown.
 */
const FREE_LOOKS = 2000
const LOOKS_PER_MS = 20

/** Of the promises that a body makes before its first step, the later ones are kept only while they are pending. */
const MAX_KEPT = 2000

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

/**
 * The latest promise to be the first that follows another, until the next job. If it settles by then it was no follower:
 * V8 reports the promise in which `await` wraps a plain value as following that of the async function.
 */
let newest: { readonly follower: Known; readonly followed: Known } | undefined

const onSettled = (promise: Promise<unknown>): void => {
  const found = known.get(promise)
  if (found === undefined) return
  if (found === newest?.follower) newest.followed.isFollowed = false
  found.isSettled = true
  found.watch?.noteSettled(promise)
  for (const listener of found.onSettled?.splice(0) ?? []) listener()
}

/** Whether the promise job that is running has followed any promise. */
let hasJobFollowed = false

const beforeJob = (): void => {
  hasJobFollowed = false
  newest = undefined
}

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
    if (isHeld && --holders === 0) {
      stopHooks?.()
      newest = undefined
    }
    isHeld = false
  }
}

export class PromiseWatch {
  /** The promises by which the body now waits for a step, or for what is outside. */
  private readonly waits = { step: new Set<Known>(), outside: new Set<Known>() }
  private looks = 0
  private looksSince = performance.now()
  private promisesMade = 0
  /** The body's promises, until it first uses a step or is aborted. Any other body is left to Node. */
  private unguarded: Set<Promise<unknown>> | undefined

  /** `onStir` says that a body which uses steps has moved, so that `onlyWaits` may be about to change. */
  constructor(
    private readonly scope: StepScope,
    private readonly onStir: () => void,
    /** The scope's code has followed a promise that was made in `maker`. */
    private readonly onFollow: (maker: StepScope) => void
  ) {
    watches.set(scope, this)
    if (this.isBody) this.unguarded = new Set()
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

  /** From here, no rejection of the body's ends the process. */
  guardAll(): void {
    for (const promise of this.unguarded ?? []) if (!known.get(promise)?.isFollowed) this.guard(promise)
    this.unguarded = undefined
  }

  private mayLook(): boolean {
    const isAllowed = this.looks < FREE_LOOKS + (performance.now() - this.looksSince) * LOOKS_PER_MS
    if (isAllowed) this.looks++
    return isAllowed
  }

  /** Gives what ends the wait, if `promise` has not settled by then. */
  private wait(on: "step" | "outside", promise: Known): () => void {
    const end = () => void (this.waits[on].delete(promise) && this.stir())
    this.waits[on].add(promise)
    ;(promise.onSettled ??= []).push(end)
    return end
  }

  noteMade(promise: Promise<unknown>, source: Promise<unknown> | undefined): void {
    const isOutside = this.isBody && source === undefined && !(this.mayLook() && isMadeByPromises())
    const made: Known = { watch: this, settledBy: isOutside ? "outside" : "promises" }
    known.set(promise, made)
    if (source) this.noteFollower(made, source)
    this.stir()
    this.promisesMade++
    if (this.unguarded) this.unguarded.add(promise)
    else this.guard(promise)
  }

  noteSettled(promise: Promise<unknown>): void {
    if (this.promisesMade > MAX_KEPT) this.unguarded?.delete(promise)
  }

  private noteFollower(follower: Known, source: object): void {
    const followed: Known = known.get(source) ?? { settledBy: "outside" }
    if (!followed.isFollowed) newest = { follower, followed }
    hasJobFollowed = followed.isFollowed = true
    followed.watch?.scope.unhandled.delete(source)
    if (followed.watch) this.onFollow(followed.watch.scope)
    if (!this.isBody || followed.isSettled) return
    // What another body has begun, such as a request whose promise is cached, does not keep this body's turn.
    const settledBy = followed.watch && this.scope.isWithin(followed.watch.scope) ? followed.settledBy : "outside"
    if (settledBy === "promises") return
    if (settledBy === "step") this.guardAll()
    // Of a promise that was made elsewhere, only the follower's end is heard.
    const end = this.wait(settledBy, follower)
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
    this.looksSince = performance.now()
    this.guardAll()
    this.noteCall(promise)
  }

  /** For what `step` and `emit` give. At the top level every promise is guarded already. */
  noteCall(promise: Promise<unknown>): void {
    if (this.isBody) this.guard(promise, true)
  }

  /**
   * Takes a rejection from Node, and leaves it to the scope: if it is unhandled at its end, the scope has thrown it. One
   * from outside does not count, since Node can mark its own promises as handled in a way that no hook sees.
   */
  private guard(promise: Promise<unknown>, counts = known.get(promise)?.settledBy !== "outside"): void {
    if (Object.getPrototypeOf(promise) !== Promise.prototype) return
    isGuarding = true
    void Promise.prototype.then.call(promise, undefined, (reason: unknown) => {
      if (counts && !known.get(promise)?.isFollowed) this.scope.unhandled.set(promise, reason)
    })
    isGuarding = false
  }
}

/**
 * Follows the promises that workflow code makes, to learn two things that the language does not tell.
 *
 * - Whether a body waits only for steps. Only then may the run pause, and enter that body again later. A body that also
 *   waits for a request, a timer or anything unknown keeps the turn.
 * - Which rejections top-level code leaves unhandled. Node would end the process for one, and again at each replay, even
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
  readonly scope?: StepScope
  /** What will settle it: a step, other promises (as for an async function, `then` or `Promise.all`), or anything else. */
  settledBy: "step" | "promises" | "outside"
  isFollowed?: true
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
  // What follows it from now on waits only for a promise job.
  found.settledBy = "promises"
  for (const listener of found.onSettled?.splice(0) ?? []) listener()
}

let holders = 0
let stopHooks: (() => void) | undefined

/** Keeps the hooks on until its answer is called. */
export const holdHooks = (): (() => void) => {
  if (holders++ === 0) stopHooks = promiseHooks.createHook({ init: onInit, settled: onSettled }) as () => void
  let isHeld = true
  return () => {
    if (isHeld && --holders === 0) stopHooks?.()
    isHeld = false
  }
}

export class PromiseWatch {
  /** What the body now waits for. */
  private readonly waits = { step: new Set<Known>(), outside: new Set<Known>() }
  private looks = 0
  private usesSteps = false

  /** `onStir` says that a body which uses steps has moved, so that `onlyWaits` may be about to change. */
  constructor(
    private readonly scope: StepScope,
    private readonly onStir: () => void
  ) {
    watches.set(scope, this)
  }

  /** Ask only while no promise job is left. */
  get onlyWaits(): boolean {
    return this.waits.outside.size === 0 && (this.waits.step.size > 0 || this.scope.unanswered.size > 0)
  }

  private get isBody(): boolean {
    return this.scope.path !== undefined
  }

  noteMade(promise: Promise<unknown>, source: Promise<unknown> | undefined): void {
    const isOutside = this.isBody && source === undefined && (++this.looks > MAX_LOOKS || !isMadeByPromises())
    const made: Known = { scope: this.scope, settledBy: isOutside ? "outside" : "promises" }
    known.set(promise, made)
    if (source) this.noteFollower(made, source)
    if (!this.isBody) this.guard(promise)
    else if (this.usesSteps) this.onStir()
  }

  private noteFollower(follower: Known, source: object): void {
    const followed: Known = known.get(source) ?? { settledBy: "outside" }
    const { settledBy } = followed
    followed.isFollowed = true
    followed.scope?.unhandled.delete(source)
    if (!this.isBody || settledBy === "promises") return
    if (settledBy === "step") this.usesSteps = true
    const end = () => void (this.waits[settledBy].delete(follower) && this.usesSteps && this.onStir())
    this.waits[settledBy].add(follower)
    // A promise that was made elsewhere may have settled long ago, and its follower then tells.
    follower.onSettled = [end]
    if (followed.scope) (followed.onSettled ??= []).push(end)
  }

  /** The scope's code has called a step, which will settle this promise. */
  noteStep(promise: Promise<unknown>): void {
    known.set(promise, { scope: this.scope, settledBy: "step" })
    this.usesSteps = true
    this.looks = 0
    this.noteCall(promise)
  }

  /** In a body, only the promises that `step` gives are guarded. The rest may be a library's, and outlive the body. */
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

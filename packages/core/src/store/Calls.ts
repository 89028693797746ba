/**
 * Store calls in callback form. Every step commits, and running a commit as an Effect that can be interrupted costs
 * several times what the commit's own work does.
 */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import * as FiberRef from "effect/FiberRef"
import type * as FiberRefs from "effect/FiberRefs"
import * as Scope from "effect/Scope"
import { refsOf, startFiber } from "../runtime/Refs.ts"
import type { AppendConflict, AppendRequest, EventStoreService, StoreError } from "./EventStore.ts"

/** Must not throw: stores call it from the loop that answers a whole group. */
export type Done<A, E> = (exit: Exit.Exit<A, E>) => void

/** Makes a call answer soon: with interruption, unless it is too late. */
export type Stop = () => void

/** Answers exactly once, and may do so before it returns. */
export type Call<A, E> = (done: Done<A, E>) => Stop

export const interrupted: Exit.Exit<never> = Exit.interrupt(FiberId.none)

/** For work between an answer and its `done`. What it throws becomes the answer, as it would on a fiber. */
export const after = <A, E>(work: () => void, exit: Exit.Exit<A, E>): Exit.Exit<A, E> => {
  try {
    work()
    return exit
  } catch (defect) {
    return Exit.die(defect)
  }
}

/** An interruption stops the call, and waits for its answer. */
export const asEffect = <A, E>(call: Call<A, E>): Effect.Effect<A, E> =>
  Effect.uninterruptibleMask((restore) => {
    let answer: Exit.Exit<A, E> | undefined
    let wake: (() => void) | undefined
    const stop = call((exit) => {
      answer = exit
      wake?.()
    })
    if (answer) return answer
    const answered = Effect.async<void>((resume) => {
      wake = () => resume(Effect.void)
      if (answer) wake()
    })
    return Effect.matchCauseEffect(restore(answered), {
      onSuccess: () => answer as Exit.Exit<A, E>,
      onFailure: (cause) => {
        if (answer === undefined) stop()
        return Effect.zipRight(answered, Effect.failCause(cause))
      }
    })
  })

/** The rest of a fiber's life, as a call. */
export const follow = <A, E>(fiber: Fiber.RuntimeFiber<A, E>, done: Done<A, E>): Stop => {
  fiber.addObserver(done)
  return () => fiber.unsafeInterruptAsFork(FiberId.none)
}

export type Refs = FiberRefs.FiberRefs

export const withRefs = <A, E>(call: (refs: Refs, done: Done<A, E>) => Stop): Effect.Effect<A, E> =>
  Effect.withFiberRuntime((fiber) => asEffect((done: Done<A, E>) => call(refsOf(fiber), done)))

/** As if on the caller's fiber, which may be a finalizer's that has been interrupted. */
export const onFiber =
  <A, E>(caller: Refs, effect: Effect.Effect<A, E>): Call<A, E> =>
  (done) => {
    // A fiber that failed would be logged as unhandled.
    const fiber = startFiber(caller, Effect.exit(effect), [[FiberRef.interruptedCause, Cause.empty]])
    return follow(fiber, (exit) => done(Exit.flatten(exit)))
  }

/** `acquireRelease` for what starts and stops at once, and so needs none of the fiber's refs kept for its release. */
export const untilClosed = (start: () => Stop): Effect.Effect<void, never, Scope.Scope> =>
  Effect.withFiberRuntime((fiber) => {
    let stop: Stop | undefined
    let closed = false
    const close = Effect.sync(() => {
      closed = true
      stop?.()
    })
    return Effect.flatMap(Scope.addFinalizer(Context.unsafeGet(fiber.currentContext, Scope.Scope), close), () => {
      if (!closed) stop = start()
      return Effect.void
    })
  })

export type AppendDone = Done<number, AppendConflict | StoreError>
export type DirectAppend = (request: AppendRequest, done: AppendDone) => Stop

/** By the function's identity, so that a wrapper around a store's `append` is never bypassed. */
const direct = new WeakMap<EventStoreService["append"], DirectAppend>()

/** A store's `append` that the engine can also call with no fiber. */
export const appendVia = (call: DirectAppend): EventStoreService["append"] => {
  const append = (request: AppendRequest) => asEffect((done: AppendDone) => call(request, done))
  direct.set(append, call)
  return append
}

export const directAppendOf = (store: EventStoreService): DirectAppend | undefined => direct.get(store.append)

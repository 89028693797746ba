/** A layer behind promises, for callers that have no Effect runtime. */
import * as Cause from "effect/Cause"
import type * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Runtime from "effect/Runtime"

const unwrap = <A>(exit: Exit.Exit<A, unknown>): A => {
  if (Exit.isSuccess(exit)) return exit.value
  throw Cause.originalError(Cause.squash(exit.cause))
}

/** It is built on first use, and again after a failure to build or a `close`. */
export class LazyRuntime<R> {
  private current:
    | { readonly managed: ManagedRuntime.ManagedRuntime<R, unknown>; readonly ready: Promise<Runtime.Runtime<R>> }
    | undefined

  constructor(private readonly layer: Layer.Layer<R, unknown>) {}

  private build(): NonNullable<typeof this.current> {
    const managed = ManagedRuntime.make(this.layer)
    const ready = managed.runPromiseExit(managed.runtimeEffect).then((exit) => {
      if (Exit.isFailure(exit) && this.current?.managed === managed) this.current = undefined
      return unwrap(exit)
    })
    return { managed, ready }
  }

  /** Rejects with the effect's own error. */
  async run<A>(effect: Effect.Effect<A, unknown, R>): Promise<A> {
    const runtime = await (this.current ??= this.build()).ready
    return unwrap(await Runtime.runPromiseExit(runtime, effect))
  }

  /** `run` goes on using the old services until they are released, since a finalizer may wait for such a call. */
  async close(): Promise<void> {
    const { current } = this
    await current?.ready.catch(() => undefined)
    await current?.managed.dispose()
    if (this.current === current) this.current = undefined
  }
}

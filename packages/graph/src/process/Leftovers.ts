/** What completed nodes have left in the background, such as a server for later nodes to use. It is kept by run. */
import * as Effect from "effect/Effect"
import * as FiberMap from "effect/FiberMap"
import type * as Scope from "effect/Scope"
import type { ChildProcess } from "node:child_process"
import { endProcesses } from "./Descendants.ts"
import { makeWatchdog } from "./Watchdog.ts"

export interface Leftovers {
  /** From now on the process's group does not outlive this process. */
  readonly watch: (child: ChildProcess) => void
  /** Nothing is left of its group. */
  readonly dispose: (child: ChildProcess) => void
  readonly keep: (run: string, tag: string, child: ChildProcess) => void
  /** Ends the run's, except those that have left their process group and so were meant to stay. */
  readonly end: (run: string) => Effect.Effect<void>
  /** Ends them after a time, unless a turn of the run has come to `hold` them. */
  readonly endAfter: (run: string, ms: number) => Effect.Effect<void>
  readonly hold: (run: string) => Effect.Effect<void>
}

/** All of them end when the scope closes. */
export const makeLeftovers: Effect.Effect<Leftovers, never, Scope.Scope> = Effect.gen(function* () {
  const watchdog = yield* makeWatchdog
  const runs = new Map<string, Map<string, ChildProcess>>()

  const dispose = (child: ChildProcess) => {
    if (child.pid !== undefined) watchdog.release(child.pid)
    for (const stream of child.stdio ?? []) stream?.destroy()
  }

  const end = (run: string) =>
    Effect.gen(function* () {
      const kept = runs.get(run)
      if (kept === undefined) return
      runs.delete(run)
      yield* endProcesses(({ tags, group }) => tags.some((tag) => kept.get(tag)?.pid === group))
      kept.forEach(dispose)
    }).pipe(Effect.uninterruptible)

  yield* Effect.addFinalizer(() => Effect.forEach([...runs.keys()], end, { concurrency: "unbounded" }))
  const timers = yield* FiberMap.make<string>()
  return {
    watch: ({ pid }) => void (pid !== undefined && watchdog.watch(pid)),
    dispose,
    keep: (run, tag, child) => void runs.set(run, (runs.get(run) ?? new Map()).set(tag, child)),
    end,
    endAfter: (run, ms) =>
      runs.has(run)
        ? Effect.asVoid(FiberMap.run(timers, run, Effect.interruptible(Effect.delay(end(run), ms))))
        : Effect.void,
    hold: (run) => FiberMap.remove(timers, run)
  }
})

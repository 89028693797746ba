/**
 * The process groups of all nodes. None outlives this process. That of a completed node is kept for its run, since it may
 * hold a server that later nodes use.
 */
import * as Effect from "effect/Effect"
import * as FiberMap from "effect/FiberMap"
import type * as Scope from "effect/Scope"
import type { ChildProcess } from "node:child_process"
import { endProcesses, signal } from "./Descendants.ts"
import { makeWatchdog } from "./Watchdog.ts"

/** Each group is named by the child process that leads it. */
export interface ProcessGroups {
  /** From now on the group does not outlive this process. */
  readonly watch: (leader: ChildProcess) => void
  /** Call it when nothing is left of the group. */
  readonly release: (leader: ChildProcess) => void
  /** Lets the group of a completed node go on until `end`. */
  readonly keep: (run: string, leader: ChildProcess) => void
  /** Ends the run's kept groups. A process that has left its group was meant to stay. */
  readonly end: (run: string) => Effect.Effect<void>
  readonly endAfter: (run: string, ms: number) => Effect.Effect<void>
  readonly cancelEndAfter: (run: string) => Effect.Effect<void>
}

/** No process gets the id of a group that has members. So if one has the id of a leader that has exited, the group is its own. */
const isStillOurs = ({ pid, exitCode, signalCode }: ChildProcess): boolean =>
  pid !== undefined && ((exitCode === null && signalCode === null) || !signal(pid, 0))

/** All of them end when the scope closes. */
export const makeProcessGroups: Effect.Effect<ProcessGroups, never, Scope.Scope> = Effect.gen(function* () {
  const watchdog = yield* makeWatchdog
  const kept = new Map<string, Set<ChildProcess>>()

  const release = (leader: ChildProcess) => {
    if (leader.pid !== undefined) watchdog.release(leader.pid)
    for (const stream of leader.stdio ?? []) stream?.destroy()
  }

  const end = (run: string) =>
    Effect.gen(function* () {
      const leaders = kept.get(run)
      if (leaders === undefined) return
      kept.delete(run)
      // By group and not by tag: a server that sets its process title, as redis does, overwrites its environment.
      const ours = new Set([...leaders].filter(isStillOurs).map(({ pid }) => pid))
      yield* endProcesses(({ group }) => ours.has(group))
      leaders.forEach(release)
    }).pipe(Effect.uninterruptible)

  yield* Effect.addFinalizer(() => Effect.forEach([...kept.keys()], end, { concurrency: "unbounded" }))
  const timers = yield* FiberMap.make<string>()
  return {
    watch: ({ pid }) => void (pid !== undefined && watchdog.watch(pid)),
    release,
    keep: (run, leader) => void kept.set(run, (kept.get(run) ?? new Set()).add(leader)),
    end,
    endAfter: (run, ms) =>
      kept.has(run)
        ? Effect.asVoid(FiberMap.run(timers, run, Effect.interruptible(Effect.delay(end(run), ms))))
        : Effect.void,
    cancelEndAfter: (run) => FiberMap.remove(timers, run)
  }
})

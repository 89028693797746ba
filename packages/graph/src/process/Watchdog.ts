/** A small process that outlives this one, and then kills the process groups that this one had running. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { spawn } from "node:child_process"
import type { Socket } from "node:net"

/**
 * Each line of its input lists all the groups to kill, and the input ends when this process does. It ignores SIGTERM,
 * which a service manager sends to every process of a service.
 */
const SCRIPT = `trap '' TERM; while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups`

export interface Watchdog {
  readonly watch: (group: number) => void
  readonly release: (group: number) => void
}

/** Its process starts with the first group to watch. If that fails, a run's next turn still ends what a crash left. */
export const makeWatchdog: Effect.Effect<Watchdog, never, Scope.Scope> = Effect.gen(function* () {
  const groups = new Set<number>()
  let input: Socket | undefined
  const start = (): Socket => {
    // In a session of its own, so that Ctrl-C and a closed terminal do not reach it.
    const child = spawn("/bin/sh", ["-c", SCRIPT], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
      cwd: "/",
      env: {}
    })
    const forget = () => void (input = undefined)
    child.on("error", forget).on("exit", forget).unref()
    return (child.stdin as Socket).on("error", forget).unref()
  }
  const tell = () => void (input ??= start()).write(`${[...groups].map((group) => -group).join(" ")}\n`)
  yield* Effect.addFinalizer(() => Effect.sync(() => input?.end()))
  return {
    watch: (group) => {
      groups.add(group)
      tell()
    },
    release: (group) => {
      if (groups.delete(group)) tell()
    }
  }
})

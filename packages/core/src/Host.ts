/**
 * What the engine takes from its process: unique ids, real timers, and whether another owner is alive. A simulation
 * replaces it. Polls use these timers and not the `Clock`, so that a test can skip days without sitting through them.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"
import { randomUUID } from "node:crypto"
import { readFileSync, readlinkSync } from "node:fs"
import { hostname } from "node:os"
import type { Owner } from "./kernel/log/Event.ts"

export interface HostService {
  readonly uuid: () => string
  /** Calls back after `ms`, or for 0 once all that is ready has run. The answer cancels the call. */
  readonly after: (ms: number, callback: () => void) => () => void
  readonly process: () => Omit<Owner, "id">
  /** Only on proof. When in doubt the owner is alive, and its lease decides. */
  readonly isDead: (owner: Owner) => boolean
}

const orUndefined = <A>(read: () => A): A | undefined => {
  try {
    return read()
  } catch {
    return undefined
  }
}

/** The state and start time in `/proc/PID/stat`, whose second field may hold spaces. */
const linuxProcess = (pid: number) =>
  orUndefined(() => {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8")
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ")
    return { zombie: fields[0] === "Z", birth: fields[19] }
  })

/**
 * Names the space in which a pid means one process, where the system can tell. Machines and containers can share a host
 * name and not their pids, so it is the boot, and on Linux the pid namespace too.
 */
const realm = (): string | undefined =>
  orUndefined(() =>
    process.platform === "darwin"
      ? execFileSync("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"], { stdio: "pipe" }).toString().trim() ||
        undefined
      : `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()} ${readlinkSync("/proc/self/ns/pid")}`
  )

const isAbsent = (pid: number): boolean => {
  try {
    process.kill(pid, 0)
    return false
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH"
  }
}

/** About 25 days. Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1

const nodeHost = (): HostService => {
  const self = { host: hostname(), pid: process.pid, realm: realm(), birth: linuxProcess(process.pid)?.birth }
  return {
    uuid: randomUUID,
    after: (ms, callback) => {
      if (ms === 0) {
        const immediate = setImmediate(callback)
        return () => clearImmediate(immediate)
      }
      const timeout = setTimeout(callback, Math.min(ms, LONGEST_TIMER_MS))
      return () => clearTimeout(timeout)
    },
    process: () => self,
    isDead: (owner) => {
      if (owner.host !== self.host || owner.realm === undefined || owner.realm !== self.realm) return false
      const found = linuxProcess(owner.pid)
      if (found === undefined) return isAbsent(owner.pid)
      return found.zombie || (owner.birth !== undefined && found.birth !== owner.birth)
    }
  }
}

export class Host extends Context.Reference<Host>()("@runfold/Host", { defaultValue: nodeHost }) {}

export const realSleep = (host: HostService, ms: number): Effect.Effect<void> =>
  Effect.async((resume) => Effect.sync(host.after(ms, () => resume(Effect.void))))

/** Gives up on `effect` after `ms` of real time, also inside a finalizer. */
export const atMost = <E, R>(
  host: HostService,
  ms: number,
  effect: Effect.Effect<unknown, E, R>
): Effect.Effect<void, E, R> =>
  Effect.flatMap(Effect.forkDaemon(Effect.interruptible(Effect.raceFirst(effect, realSleep(host, ms)))), (fiber) =>
    Effect.asVoid(Effect.flatten(fiber.await))
  )

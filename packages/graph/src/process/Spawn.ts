/** Starts one program in a process group of its own, and collects what it writes. */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import { type ChildProcess, spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { constants } from "node:os"
import type { Writable } from "node:stream"
import type { StreamMask } from "../secrets/Search.ts"
import { type Command, type CommandResult, ProcessError } from "./Command.ts"
import { LastLines } from "./LastLines.ts"

/**
 * The bash script that leads the group and runs the program.
 * - It first waits for a line on descriptor 3, and gives up if this process dies without sending one.
 * - Node connects a child by sockets, on which `/dev/stdout` and `/dev/stderr` cannot be opened, so `cat` stands between
 *   with real pipes.
 * - It survives SIGTERM, so that a `trap` in the program can still write.
 * - A process left in the background may keep the pipes open, so it ends the program's own output with an exit mark: NUL,
 *   `$0`, and the exit code, plus 256 if the group got SIGTERM.
 */
const WRAPPER = String.raw`read -r _ <&3 || exit; exec 3<&-
trap '' TERM; exec 4>&2 2>/dev/null; __runfold_term=0
{ { trap __runfold_term=256 TERM; (trap - TERM; exec "$@" 2>&1 >&3 3>&- 4>&-)
printf '\0%s%03d' "$0" $(($? + __runfold_term)) >&3; } | cat >&4; } 3>&1 | cat`
const SIGTERM_FLAG = 256
const CODE_DIGITS = 3

/** How long after the exit mark more output is waited for, such as that of `> >(tee log)`, if the pipes stay open. */
const DRAIN_MS = 1000
const STDERR_TAIL = 2000
/** With no exit mark, the whole group was killed. */
const KILLED = 128 + constants.signals.SIGKILL

export interface SpawnOptions extends Pick<Command, "program" | "args"> {
  readonly cwd: string
  readonly env: NodeJS.ProcessEnv
  /** An open file. */
  readonly stdin: number | undefined
  readonly maxBytes: number
  /** Gets stdout and stderr as they come, also from a process that the program leaves in the background. */
  readonly report: (text: string) => void
  /** Masks each of the two for `report`, and stderr before it is cut to its end. The result's stdout is exact. */
  readonly maskStream: () => StreamMask
}

export interface ProcessEnd extends CommandResult {
  readonly groupGotSigterm: boolean
}

export interface Spawned {
  readonly leader: ChildProcess
  /** Starts the program, which waits for this so that its group can be watched first. */
  readonly begin: () => void
  readonly result: Effect.Effect<ProcessEnd, ProcessError>
}

/** Takes the exit mark out of a stream of text, wherever its chunks are cut, and calls `onExit` with its number. */
export const exitMarkFilter = (name: string, onExit: (code: number) => void) => {
  const mark = `\0${name}`
  let held = ""
  return (chunk: string): string => {
    const text = held + chunk
    const found = text.indexOf(mark)
    const end = found + mark.length + CODE_DIGITS
    held = ""
    if (found >= 0 && end <= text.length) {
      onExit(Number(text.slice(end - CODE_DIGITS, end)))
      return text.slice(0, found) + text.slice(end)
    }
    const start = text.lastIndexOf("\0")
    if (start >= 0 && mark.startsWith(text.slice(start, start + mark.length))) held = text.slice(start)
    return text.slice(0, text.length - held.length)
  }
}

export const spawnInGroup = ({
  program,
  args,
  cwd,
  env,
  stdin,
  maxBytes,
  report,
  maskStream
}: SpawnOptions): Spawned => {
  const name = `runfold-${randomUUID()}`
  // `-p` keeps BASH_ENV and exported options from changing the wrapper.
  const child = spawn("bash", ["-p", "-c", WRAPPER, name, program, ...args], {
    cwd,
    env,
    detached: true,
    stdio: [stdin ?? "ignore", "pipe", "pipe", "pipe"]
  })
  const outcome = Deferred.unsafeMake<ProcessEnd, ProcessError>(FiberId.none)
  const result = { stdout: "", stderr: "", exitCode: KILLED, groupGotSigterm: false }
  let bytes = 0
  let timer: NodeJS.Timeout | undefined
  let isOver = false
  const [stdoutMask, stderrMask] = [maskStream(), maskStream()]
  // Kept apart, so that a flood on one does not push out the reason on the other.
  const [stdoutEnd, stderrEnd] = [new LastLines(), new LastLines()]
  const reportStdout = (masked: string) => {
    stdoutEnd.add(masked)
    report(masked)
  }
  const reportStderr = (masked: string) => {
    stderrEnd.add(masked)
    result.stderr = (result.stderr + masked).slice(-STDERR_TAIL)
    report(masked)
  }
  const end = (exit: Effect.Effect<ProcessEnd, ProcessError>) => {
    clearTimeout(timer)
    isOver = true
    Deferred.unsafeDone(outcome, exit)
  }
  const fail = (message: string) => end(Effect.fail(new ProcessError({ message })))
  const finish = () => {
    for (const [mask, send] of [
      [stdoutMask, reportStdout],
      [stderrMask, reportStderr]
    ] as const) {
      const rest = mask.flush()
      if (rest !== "") send(rest)
    }
    end(Effect.succeed({ ...result, lastLines: [stdoutEnd.text, stderrEnd.text].filter(Boolean).join("\n") }))
  }
  const drain = () => void (isOver || (timer ??= setTimeout(finish, DRAIN_MS)))
  const withoutMark = exitMarkFilter(name, (code) => {
    result.exitCode = code % SIGTERM_FLAG
    result.groupGotSigterm = code >= SIGTERM_FLAG
    drain()
  })
  child.stdout?.setEncoding("utf8").on("data", (chunk: string) => {
    const text = withoutMark(chunk)
    bytes += Buffer.byteLength(text)
    if (bytes > maxBytes) {
      return fail(`The output is past the limit maxValueBytes (${maxBytes}). Write it to a file in $ARTIFACTS_DIR`)
    }
    if (!isOver) result.stdout += text
    reportStdout(stdoutMask.write(text))
  })
  child.stderr?.setEncoding("utf8").on("data", (text: string) => reportStderr(stderrMask.write(text)))
  child.on("error", (error) => fail(`Cannot start bash: ${error.message}`))
  child.on("exit", (_code, signal) => signal && drain()).on("close", finish)
  // The write fails only if the wrapper is gone, which the handlers above report.
  const begin = () => void (child.stdio?.[3] as Writable | undefined)?.on("error", () => {}).end("\n")
  return { leader: child, begin, result: Deferred.await(outcome) }
}

/** Starts one program in a process group of its own, and collects what it writes. */
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import { type ChildProcess, spawn } from "node:child_process"
import { constants } from "node:os"
import type { Readable } from "node:stream"
import { type Command, type CommandResult, ProcessError } from "./Command.ts"

/**
 * Node connects a child by sockets, on which `/dev/stdout` and `/dev/stderr` cannot be opened, so `cat` stands between
 * with real pipes. The wrapper ignores SIGTERM, so that a `trap` in the program can still write, and it tells the exit
 * code on descriptor 3, since a process left in the background may keep the pipes open for long after.
 */
const WRAPPER = `trap '' TERM; exec 5>&2 2>/dev/null
{ { (trap - TERM; exec "$@" 2>&1 >&4 3>&- 4>&- 5>&-); echo $? >&3; } | cat >&5; } 4>&1 | cat`

/** How long after its exit a program's output is waited for, when something else still holds the pipes. */
const DRAIN_MS = 1000
const STDERR_TAIL = 2000

export interface Launch extends Pick<Command, "program" | "args"> {
  readonly cwd: string
  readonly env: NodeJS.ProcessEnv
  /** An open file. */
  readonly stdin: number | undefined
  readonly maxBytes: number
  /** It goes on getting what a process in the background writes. */
  readonly report: (text: string) => void
}

export interface Launched {
  readonly child: ChildProcess
  readonly result: Effect.Effect<CommandResult, ProcessError>
}

export const launch = ({ program, args, cwd, env, stdin, maxBytes, report }: Launch): Launched => {
  // `-p` keeps BASH_ENV and exported options from changing the wrapper.
  const child = spawn("bash", ["-p", "-c", WRAPPER, "runfold", program, ...args], {
    cwd,
    env,
    detached: true,
    stdio: [stdin ?? "ignore", "pipe", "pipe", "pipe"]
  })
  const outcome = Deferred.unsafeMake<CommandResult, ProcessError>(FiberId.none)
  const text = { stdout: "", stderr: "", status: "" }
  let bytes = 0
  let timer: NodeJS.Timeout | undefined
  let isOver = false
  const end = (result: Effect.Effect<CommandResult, ProcessError>) => {
    clearTimeout(timer)
    Deferred.unsafeDone(outcome, result)
    isOver = true
  }
  const finish = () => {
    const { signalCode } = child
    // With no word from the wrapper, the whole group was killed.
    const exitCode = text.status === "" ? 128 + constants.signals[signalCode ?? "SIGKILL"] : Number(text.status)
    end(Effect.succeed({ exitCode, stdout: text.stdout, stderr: text.stderr }))
  }
  // A busy event loop runs timers before it reads, so the pipes get one more look.
  const drain = () => void (isOver || (timer ??= setTimeout(() => setImmediate(finish), DRAIN_MS)))
  const listen = (descriptor: number, onText: (chunk: string) => void) =>
    (child.stdio?.[descriptor] as Readable | undefined)?.setEncoding("utf8").on("data", onText)
  listen(1, (chunk) => {
    bytes += Buffer.byteLength(chunk)
    if (isOver) return bytes > maxBytes ? undefined : report(chunk)
    if (bytes > maxBytes) {
      const message = `The output is past the limit maxValueBytes (${maxBytes}). Write it to a file in $ARTIFACTS_DIR`
      return end(Effect.fail(new ProcessError({ message })))
    }
    text.stdout += chunk
    report(chunk)
  })
  listen(2, (chunk) => {
    text.stderr = (text.stderr + chunk).slice(-STDERR_TAIL)
    report(chunk)
  })
  listen(3, (chunk) => {
    text.status += chunk
    drain()
  })
  child.on("error", (error) => end(Effect.fail(new ProcessError({ message: `Cannot start bash: ${error.message}` }))))
  child.on("exit", drain).on("close", finish)
  return { child, result: Deferred.await(outcome) }
}

/** The worker processes of a soak, and the signals that it sends them. */
import { type ChildProcess, fork } from "node:child_process"
import { EventEmitter, once } from "node:events"
import { openSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { LEASE_MS, type Place } from "./Node.ts"

export interface WorkerSetup {
  readonly place: Place
  readonly ledger: string
  /** Reports the heap after this many step bodies, again and again. */
  readonly sampleEvery?: number | undefined
}

/** `Busy` answers any message from the parent, once the worker is next inside a step. */
export type WorkerMessage = { readonly _tag: "Ready" | "Busy" } | { readonly _tag: "Heap"; readonly bytes: number }

/** The runs that go with one fault. */
export interface Work {
  readonly give: () => Promise<void>
  /** Until every run that was given so far has ended. */
  readonly untilDone: () => Promise<void>
}

interface Member {
  readonly process: ChildProcess
  /** The one worker that is never killed, and whose memory is watched. */
  readonly veteran: boolean
  state: "starting" | "ready" | "stopped" | "killed"
}

export class Fleet {
  readonly heapSamples: Array<number> = []
  /** Of workers that ended by themselves. */
  readonly deaths: Array<string> = []
  private readonly members = new Set<Member>()
  private readonly events = new EventEmitter<{ change: [] }>()
  private readonly log: number
  private onBusy: ((member: Member) => unknown) | undefined

  constructor(
    private readonly script: string,
    private readonly setup: WorkerSetup,
    logFile: string,
    size: number
  ) {
    this.log = openSync(logFile, "a")
    for (let index = 0; index < size; index++) this.start(index === 0)
  }

  private start(veteran: boolean): void {
    const setup = { ...this.setup, sampleEvery: veteran ? this.setup.sampleEvery : undefined }
    const child = fork(this.script, {
      execArgv: ["--expose-gc"],
      env: { ...process.env, RUNFOLD_SOAK_WORKER: JSON.stringify(setup) },
      stdio: ["ignore", this.log, this.log, "ipc"]
    })
    const member: Member = { process: child, veteran, state: "starting" }
    this.members.add(member)
    child.on("message", (message: WorkerMessage) => {
      if (message._tag === "Heap") this.heapSamples.push(message.bytes)
      else if (message._tag === "Busy") this.onBusy?.(member)
      else if (member.state === "starting") this.change(member, "ready")
    })
    child.on("exit", (code, signal) => {
      this.members.delete(member)
      if (member.state !== "killed") this.deaths.push(`worker ${child.pid} ended by itself, with ${signal ?? code}`)
    })
  }

  private change(member: Member, state: Member["state"]): void {
    member.state = state
    this.events.emit("change")
  }

  /**
   * Waits for a worker that fits, gives out work, and answers with the first such worker to be inside a step. If the
   * others do all the work, any that fits will do.
   */
  private async victim(fits: (member: Member) => boolean, work: Work, signal: AbortSignal) {
    const eligible = () => [...this.members].filter((member) => member.state === "ready" && fits(member))
    while (eligible().length === 0) await once(this.events, "change", { signal })
    await work.give()
    // A worker that has just died cannot be asked, and its death is reported.
    for (const member of eligible()) member.process.send("tell me when you are busy", () => {})
    const busy = new Promise<Member>((resolve) => {
      this.onBusy = (member) => eligible().includes(member) && resolve(member)
    })
    return Promise.race([busy, work.untilDone().then(() => eligible()[0])])
  }

  /** Kills a worker, and starts another in its place. */
  async kill(work: Work, signal: AbortSignal): Promise<void> {
    const member = await this.victim(({ veteran }) => !veteran, work, signal)
    await sleep(Math.random() * 10, undefined, { signal })
    if (member === undefined) return
    this.change(member, "killed")
    member.process.kill("SIGKILL")
    this.start(false)
  }

  /**
   * Stops a worker, one at a time, and returns. It goes on once its lease has expired and others have finished its runs,
   * or after a few leases, since it may hold a lock that they need.
   */
  async stall(work: Work, signal: AbortSignal): Promise<void> {
    await this.untilNoneIsStopped(signal)
    const member = await this.victim(() => true, work, signal)
    if (member === undefined) return
    this.change(member, "stopped")
    member.process.kill("SIGSTOP")
    const replaced = Promise.allSettled([sleep(1.2 * LEASE_MS), work.untilDone()])
    void Promise.race([replaced, sleep(3 * LEASE_MS)]).then(() => {
      if (member.state === "stopped" && member.process.kill("SIGCONT")) this.change(member, "ready")
    })
  }

  async untilNoneIsStopped(signal: AbortSignal): Promise<void> {
    while ([...this.members].some(({ state }) => state === "stopped")) await once(this.events, "change", { signal })
  }

  async close(): Promise<void> {
    const exits = [...this.members].map((member) => {
      this.change(member, "killed")
      member.process.kill("SIGKILL")
      return once(member.process, "exit")
    })
    await Promise.all(exits)
  }
}

/** Carries commands to the code in a VM, in batches, and brings back its messages, checked. */
import type { Json } from "@runfold/core"
import type { Command } from "@runfold/step/code"
import type { Isolate } from "../isolate/Isolate.ts"
import type { BatchResult, Fault } from "../isolate/Messages.ts"
import { type GuestMessage, parseGuestMessage } from "./GuestMessage.ts"
import { secretsIn } from "./StoredValues.ts"

export interface QueuedCommand {
  readonly command: Command
  /** The code that follows has run in an earlier turn, so its console output is dropped. */
  readonly replayed: boolean
}

export interface GuestListener {
  readonly onMessage: (message: GuestMessage, bytes: number) => void
  /** The VM can go no further. */
  readonly onFault: (fault: Fault) => void
  /** The messages of a queued batch have all been heard. With `isQuiet`, no command is left. */
  readonly onAnswered: (isQuiet: boolean) => void
}

const BATCH_BYTES = 1024 * 1024

const crash = (message: string): Fault => ({ _tag: "Crash", name: "Error", message, stack: "" })

const valueOf = (command: Command): Json | undefined => {
  if (command._tag === "Start") return command.input
  return command._tag === "Resolve" ? command.value : command._tag === "Compensate" ? command.output : undefined
}

/** Spares the search of values that cannot hold a secret, which is nearly all. */
const mayHoldSecret = (text: string): boolean => text.includes('"Redacted"')

export class GuestChannel {
  private queue: Array<QueuedCommand> = []
  private sending: Promise<void> | undefined
  /** The sealed secrets that this VM was given. It may pass on no others, such as those of another run. */
  private readonly secrets = new Set<string>()
  private isClosed = false
  /** Whether the message that is being heard comes from code that has run in an earlier turn. */
  isHearingReplay = false

  constructor(
    private readonly isolate: Isolate,
    private readonly script: string,
    private readonly listener: GuestListener
  ) {}

  get isQuiet(): boolean {
    return this.sending === undefined && !this.isClosed
  }

  /** Settles once the VM has answered all that is queued. */
  async answered(): Promise<void> {
    await this.sending
  }

  send(queued: QueuedCommand): Promise<void> {
    this.queue.push(queued)
    return (this.sending ??= this.sendQueued())
  }

  dropQueued(): void {
    this.queue = []
  }

  /** Nothing more is sent or heard. */
  close(): void {
    this.isClosed = true
  }

  private serialize(command: Command): string {
    const text = JSON.stringify(command)
    if (mayHoldSecret(text)) for (const secret of secretsIn(valueOf(command))) this.secrets.add(secret)
    return text
  }

  private async sendQueued(): Promise<void> {
    try {
      // Bodies that the journal starts together then share a batch.
      await Promise.resolve()
      while (this.queue.length > 0 && !this.isClosed) {
        const batch = this.queue
        this.queue = []
        const script = batch[0]?.command._tag === "Start" ? this.script : undefined
        const result = await this.isolate.run({ commands: batch.map(({ command }) => this.serialize(command)), script })
        for (const [index, { replayed }] of batch.entries()) this.hear(result, index, replayed)
        if (this.queue.length > 0 && !this.isClosed) this.listener.onAnswered(false)
      }
    } catch (error) {
      this.fail(crash(String(error)))
    }
    this.sending = undefined
    if (!this.isClosed) this.listener.onAnswered(true)
  }

  /**
   * Runs as many of the commands as fit in a batch, up to the first that the code does not wait for. The caller has to
   * `hear` the answer to each.
   */
  speculate(commands: Iterable<Command>): Promise<BatchResult> {
    const texts: Array<string> = []
    let bytes = 0
    for (const command of commands) {
      const text = this.serialize(command)
      texts.push(text)
      if ((bytes += text.length) > BATCH_BYTES) break
    }
    return this.isolate.run({ commands: texts, speculative: true })
  }

  /** Passes on the answer to one command of a batch. If a fault cut that answer short, only its console output counts. */
  hear({ answers, fault }: BatchResult, index: number, replayed: boolean): void {
    this.isHearingReplay = replayed
    const isCutShort = fault !== undefined && index >= answers.length - 1
    for (const text of answers[index] ?? []) {
      if (this.isClosed) return
      const message = this.check(text)
      if (message?._tag === "Log" ? replayed : isCutShort) continue
      if (message) this.listener.onMessage(message, text.length)
      else this.fail(crash("The workflow has broken the built-ins that its steps rely on"))
    }
    if (isCutShort) this.fail(fault)
  }

  private check(text: string): GuestMessage | undefined {
    const message = parseGuestMessage(text)
    if (message === undefined || !("value" in message) || !mayHoldSecret(text)) return message
    return secretsIn(message.value).every((secret) => this.secrets.has(secret)) ? message : undefined
  }

  fail(fault: Fault): void {
    if (this.isClosed) return
    this.close()
    this.listener.onFault(fault)
  }
}

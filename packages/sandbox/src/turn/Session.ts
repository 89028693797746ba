/**
 * One turn of one workflow: it carries results from the journal to the VM, and requests back.
 *
 * A hop between threads costs more than a step, so replay sends the VM the recorded results in batches. What the code
 * said after each is then played to the journal one result at a time, and the journal remains the judge of the order.
 */
import type { Journal, Outcome, StepState, TurnOver } from "@runfold/core"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as FiberId from "effect/FiberId"
import type { Command } from "../guest/Protocol.ts"
import { Isolate } from "../isolate/Isolate.ts"
import type { Slices } from "../isolate/Messages.ts"
import type { Pool } from "../isolate/Pool.ts"
import { breachOf } from "../Limits.ts"
import * as Commands from "./Commands.ts"
import { faultError } from "./Failures.ts"
import { Guest, type Workflow } from "./Guest.ts"

const BATCH_COMMANDS = 512
const BATCH_BYTES = 1024 * 1024

const STUCK = "The workflow awaits a promise that no step can settle. Wait with step.sleep, step.signal or a plugin"

interface Queued {
  readonly command: Command
  /** The code that follows has run before, and does not log again. */
  readonly replayed: boolean
}

class Session {
  readonly outcome = Deferred.unsafeMake<Outcome>(FiberId.none)
  readonly guest: Guest
  private queue: Array<Queued> = []
  /** Settles once the VM has answered all that is queued. */
  private pumping: Promise<void> | undefined
  isOver = false

  constructor(
    private readonly journal: Journal,
    private readonly workflow: Workflow,
    private readonly isolate: Isolate,
    now: () => number
  ) {
    this.guest = new Guest(journal, workflow, {
      now,
      send: (command) => void this.send({ command, replayed: false }),
      isQuiet: () => this.pumping === undefined && !this.isOver,
      end: (outcome) => this.end(outcome)
    })
  }

  private end(outcome: Outcome): void {
    if (this.isOver) return
    this.isOver = true
    Deferred.unsafeDone(this.outcome, Effect.succeed(outcome))
  }

  /** Takes in the slice of one command of a batch, and the batch's fault if that is where it struck. */
  private hear({ slices, fault }: Slices, index: number, replayed: boolean): void {
    const faulty = fault !== undefined && index >= slices.length - 1
    const mode = { silent: replayed || this.journal.dry, onlyLogs: faulty }
    for (const text of slices[index] ?? []) if (!this.isOver) this.guest.hear(text, mode)
    if (faulty)
      this.end({ _tag: "Defect", error: faultError(fault, this.workflow.compiled, this.workflow.limits), blame: [] })
  }

  private async pump(): Promise<void> {
    try {
      // Bodies that the journal starts together then share a batch.
      await Promise.resolve()
      while (this.queue.length > 0 && !this.isOver) {
        const batch = this.queue
        this.queue = []
        const script = batch[0]?.command._tag === "Start" ? this.workflow.compiled.script : undefined
        const answer = await this.isolate.run({ commands: batch.map(({ command }) => JSON.stringify(command)), script })
        for (const [index, { replayed }] of batch.entries()) this.hear(answer, index, replayed)
      }
    } catch (error) {
      this.guest.fail(error)
    }
    this.pumping = undefined
    this.rest()
  }

  private send(queued: Queued): Promise<void> {
    this.queue.push(queued)
    return (this.pumping ??= this.pump())
  }

  /** The VM has nothing to do. */
  private rest(): void {
    if (this.isOver) return
    if (this.guest.isStuck) return this.guest.fail({ name: "NonDurableWait", message: STUCK })
    if (this.guest.waitsForChild) this.isolate.offerThread()
    this.journal.wake()
  }

  commandFor(step: StepState): Queued {
    const { run } = this.journal
    const { stepId } = step.ref
    if (step.result) return { command: Commands.settle(run, stepId, step.result, step.updatedAt), replayed: true }
    const command = this.guest.enter(stepId, Commands.unfinishedSince(step) ?? step.startedAt)
    return { command, replayed: step.status === "waiting" }
  }

  /** Once the code has ended, the journal must not be asked for more: it might start a step. */
  readonly next = Effect.suspend(() => (this.isOver ? Effect.never : this.journal.next))

  /** Stops at the first step that the code does not wait for. What is left is then delivered one by one. */
  replay(steps: ReadonlyArray<StepState>): Effect.Effect<void, TurnOver> {
    return Effect.gen(this, function* () {
      for (let done = 0; done < steps.length && !this.isOver;) {
        const batch: Array<Queued> = []
        const commands: Array<string> = []
        let bytes = 0
        for (const step of steps.slice(done, done + BATCH_COMMANDS)) {
          const queued = this.commandFor(step)
          batch.push(queued)
          commands.push(JSON.stringify(queued.command))
          if ((bytes += commands.at(-1)?.length ?? 0) > BATCH_BYTES) break
        }
        const answer = yield* Effect.promise(() => this.isolate.run({ commands, speculative: true }))
        for (const [index, { command, replayed }] of batch.slice(0, answer.slices.length).entries()) {
          if (command._tag === "Enter") this.guest.entered(command)
          else if ("stepId" in command) {
            const { stepId } = yield* this.next
            if (stepId !== command.stepId)
              return yield* this.journal.diverge(stepId, "it waits for its steps in another order")
            this.guest.forget(stepId)
          }
          this.hear(answer, index, replayed)
        }
        if (answer.slices.length === 0) this.hear(answer, 0, true)
        if (answer.missed) break
        done += answer.slices.length
      }
      this.rest()
    })
  }

  get drive(): Effect.Effect<never, TurnOver> {
    const { run, dry } = this.journal
    /** Queues at once, and yields what waits for the answer. */
    const tell = (command: Command, replayed: boolean) => {
      const answered = this.send({ command, replayed })
      return Effect.promise(() => answered)
    }
    return Effect.gen(this, function* () {
      const steps = Commands.timeline(run, !dry)
      yield* tell(this.guest.start, run.firstTurn?.turn !== run.turn)
      yield* this.replay(steps)
      for (;;) {
        const { stepId, result, at, replayed } = yield* this.next
        // With no yield between the two, or a VM that came to rest just then would seem to wait for nothing.
        this.guest.forget(stepId)
        yield* tell(Commands.settle(run, stepId, result, at), replayed)
      }
    })
  }
}

export const openIsolate = (pool: Pool, limits: Workflow["limits"], depth: number) =>
  Effect.acquireRelease(
    Effect.sync(() => new Isolate(pool, limits, depth)),
    (isolate) => Effect.promise(() => isolate.close())
  ).pipe(Effect.tap((isolate) => Effect.promise(() => isolate.open())))

export const execute = (pool: Pool, workflow: Workflow, journal: Journal): Effect.Effect<Outcome, TurnOver> =>
  Effect.gen(function* () {
    const { limits } = workflow
    const clock = yield* Effect.clock
    const isolate = yield* openIsolate(pool, limits, journal.run.created.parent?.depth ?? 0)
    const session = new Session(journal, workflow, isolate, () => clock.unsafeCurrentTimeMillis())
    // A real timer: a test's clock may skip days for a durable sleep.
    const wall = setTimeout(() => session.guest.fail(breachOf("wallTimeMs", limits)), limits.wallTimeMs)
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => {
        clearTimeout(wall)
        session.isOver = true
      })
    )
    return yield* Effect.raceFirst(Deferred.await(session.outcome), session.drive)
  }).pipe(Effect.scoped)

/** Runs the bodies of a turn's steps and compensations, each attempt on a fiber of its own. */
import * as Cause from "effect/Cause"
import * as Exit from "effect/Exit"
import type * as Fiber from "effect/Fiber"
import * as FiberId from "effect/FiberId"
import type * as FiberRefs from "effect/FiberRefs"
import * as Option from "effect/Option"
import type { Env } from "../Env.ts"
import type { StepRef } from "../kernel/log/Event.ts"
import type { RunState } from "../kernel/log/RunState.ts"
import { serializeError } from "../kernel/log/SerializedError.ts"
import type { Input } from "../kernel/turn/Protocol.ts"
import type { AttemptResult, BodyStep, CompensationStep } from "../kernel/turn/Requests.ts"
import type { BodyRequest, Compensation, StepInfo } from "./Journal.ts"
import { countAttempt } from "./Metrics.ts"
import { annotated, spanIn, startFiber } from "./Refs.ts"
import { stepInfo } from "./StepInfo.ts"
import { inStepSpan } from "./Telemetry.ts"

type Body = Pick<BodyRequest, "run" | "fiber" | "idle" | "onInterrupt" | "atMostOnce">

interface Running {
  readonly body: Body
  readonly fiber: Fiber.RuntimeFiber<AttemptResult>
  stopped?: "timeout" | "unwanted"
}

export class StepBodies {
  private readonly running = new Map<string, Running>()

  constructor(
    private readonly env: Env,
    private readonly state: RunState,
    private readonly refs: FiberRefs.FiberRefs,
    private readonly feed: (input: Input) => void
  ) {}

  /** A compensation is told of the step that it undoes, with that step's result and key. */
  private bodyOf(request: BodyStep | CompensationStep, attempt: number): readonly [Body, StepInfo] {
    if (!("undoes" in request)) return [request as BodyRequest, stepInfo(this.state, request.stepId, attempt)]
    const { stepId, compensate } = request.undoes
    const { result, copied } = this.state.steps.get(stepId) ?? {}
    const output = result?._tag === "Completed" ? Option.some(result.output) : Option.none()
    const { run, fiber } = compensate as Compensation
    return [{ run: (step) => run(output, step), fiber }, stepInfo(this.state, stepId, attempt, copied?.nonce)]
  }

  start(request: BodyStep, { stepId, nodeName, attempt }: StepRef): void {
    const [body, step] = this.bodyOf(request, attempt)
    const { refs = this.refs, values = [], span } = body.fiber?.(step) ?? {}
    const attributes = { runId: step.runId, workflow: this.state.created.workflow, stepId, attempt }
    const startedAt = this.env.now()
    const effect = inStepSpan(() => body.run(step), nodeName, attributes, span ?? spanIn(this.refs))
    const running: Running = {
      body,
      fiber: startFiber(refs, effect, [...values, annotated(refs, { stepId, attempt })])
    }
    this.running.set(stepId, running)
    running.fiber.addObserver((exit) => {
      this.running.delete(stepId)
      const result: AttemptResult = Exit.isSuccess(exit)
        ? exit.value
        : { _tag: "Failed", reason: "defect", error: serializeError(Cause.squash(exit.cause)) }
      const isInterrupted =
        Exit.isFailure(exit) && (running.stopped !== undefined || Cause.isInterruptedOnly(exit.cause))
      if (running.stopped !== "unwanted")
        countAttempt(
          isInterrupted && running.stopped ? "timeout" : result,
          this.state.created.workflow,
          this.env.now() - startedAt
        )
      this.feed({ _tag: "BodyEnded", stepId, result, isInterrupted })
    })
  }

  interrupt(stepId: string, why: "timeout" | "unwanted"): void {
    const running = this.running.get(stepId)
    if (running === undefined) return
    running.stopped = why
    running.fiber.unsafeInterruptAsFork(FiberId.none)
    running.body.onInterrupt?.()
  }

  /** Whether every body waits for other steps and for nothing else. An `atMostOnce` body could not be entered again. */
  onlyWait(): boolean {
    const waiting: Array<[string, Running]> = []
    for (const entry of this.running) {
      const { body, stopped } = entry[1]
      if (stopped || body.atMostOnce || !body.idle?.()) {
        // Those that wait go to the back, or each result of a wide fan-out would ask them all again.
        for (const [stepId, running] of waiting) if (this.running.delete(stepId)) this.running.set(stepId, running)
        return false
      }
      waiting.push(entry)
    }
    return true
  }
}

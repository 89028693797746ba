/** Runs the workflow's own function, step bodies and compensations, each in its scope, and reports how they end. */
import type { DirectCalls } from "./DirectCalls.ts"
import type { Environment } from "./Environment.ts"
import type { MessageOf } from "./Messages.ts"
import type { PendingSteps, StepBody } from "./PendingSteps.ts"
import type { AttemptInfo, CommandOf } from "./Protocol.ts"
import { makeEmit } from "./Step.ts"
import { StepScope } from "./StepScope.ts"
import { Task } from "./Task.ts"

type Ending = MessageOf<"Returned" | "Threw">

export class ScopeRunner {
  private readonly running = new Map<number, StepScope>()
  /** Scopes that have ended, each as a function that says how. */
  private unreported: Array<() => Ending> = []

  constructor(
    private readonly environment: Environment,
    private readonly steps: PendingSteps,
    private readonly calls: DirectCalls,
    /** Under rules 1, a rejection that nothing handles is ignored. */
    private readonly rules: number,
    private sharesPromises = false
  ) {}

  /**
   * Code in `follower` has followed a promise that was made in `maker`. If that is a scope around it, a replay that skips
   * this body cannot tell which rejections it handled. So from here none counts as unhandled, and the log says so.
   */
  noteFollowed(follower: StepScope, maker: StepScope): void {
    if (this.sharesPromises || this.rules < 2 || follower === maker || !follower.isWithin(maker)) return
    this.sharesPromises = true
    this.environment.send({ _tag: "Shared", scope: follower.id })
  }

  /** Answers whether the code has called this step. */
  enter({ scope: id, start, info }: CommandOf<"Enter">): boolean {
    const step = this.steps.find(info.stepId)
    if (step?.body === undefined) return false
    const { run, retryWhile } = step.body
    const scope = new StepScope(id, start, info.stepId, step.scope)
    const context = this.contextOf(info, scope)
    this.run(scope, () => run(context), retryWhile)
    return true
  }

  /** Answers whether the code has given this step a compensation. */
  compensate({ scope: id, start, info, path, output }: CommandOf<"Compensate">): boolean {
    const { compensate, codec } = this.steps.compensations.get(info.stepId) ?? {}
    if (compensate === undefined) return false
    const scope = new StepScope(id, start, path)
    const context = this.contextOf(info, scope)
    const decode = codec?.decode ?? this.environment.decode
    this.run(scope, async () => {
      await compensate(output === undefined ? undefined : decode(output), context)
    })
    return true
  }

  private contextOf(info: AttemptInfo, scope: StepScope): AttemptInfo {
    const context = Object.assign(this.environment.contextOf?.(info, scope) ?? {}, info)
    // Not enumerable, since a body may return its context or pass it to a plugin, and a function cannot be stored.
    return Object.defineProperty(context, "emit", { value: makeEmit(this.environment, this.calls, scope) })
  }

  leave(id: number): void {
    this.running.get(id)?.end()
    this.running.delete(id)
  }

  run(scope: StepScope, body: () => unknown, retryWhile?: StepBody["retryWhile"]): void {
    const end = (ending: () => Ending) => {
      if (!scope.isOver) this.unreported.push(ending)
      this.leave(scope.id)
      this.environment.onScopeEnd?.()
    }
    const onError = (thrown: unknown) => {
      const threw = this.failure(scope, thrown, retryWhile)
      end(() => threw)
    }
    const onValue = (output: unknown) => {
      try {
        const { encode, encodeOutput = encode } = this.environment
        const value = scope.path === undefined ? encodeOutput(output) : encode(output)
        end(() => this.success(scope, value, retryWhile))
      } catch (thrown) {
        const threw = this.threw(scope, thrown, "unstorable")
        end(() => threw)
      }
    }
    this.running.set(scope.id, scope)
    this.environment.within(new Task(scope), () => {
      void this.environment.promiseOf(body).then(onValue, onError)
    })
  }

  private threw(scope: StepScope, thrown: unknown, verdict: MessageOf<"Threw">["verdict"]): Ending {
    const error = this.environment.encodeError(thrown)
    return { _tag: "Threw", scope: scope.id, error, causes: this.steps.causesOf(thrown, scope), verdict }
  }

  private failure(scope: StepScope, thrown: unknown, retryWhile: StepBody["retryWhile"]): Ending {
    try {
      return this.threw(scope, thrown, retryWhile === undefined || retryWhile(thrown) ? "retry" : "final")
    } catch (fromRetryWhile) {
      return this.threw(scope, fromRetryWhile, "final")
    }
  }

  /**
   * A rejection that a body leaves unhandled fails that body. If it failed the run instead, the result would depend on
   * whether a later turn skipped the body.
   */
  private success(scope: StepScope, value: MessageOf<"Returned">["value"], retryWhile: StepBody["retryWhile"]): Ending {
    if (this.rules >= 2 && !this.sharesPromises && scope.unhandled.size > 0) {
      const [reason] = scope.unhandled.values()
      return this.environment.within(new Task(scope), () => this.failure(scope, reason, retryWhile))
    }
    const unawaited = [...scope.unanswered].filter(([, task]) => !task.hasLost).map(([stepId]) => stepId)
    return { _tag: "Returned", scope: scope.id, value, unawaited }
  }

  /**
   * Called once the code has come to rest, since floating promises may throw or call steps until then. Answers whether
   * there was an ending, which may have run more of the workflow's code.
   */
  reportEndings(): boolean {
    const { unreported } = this
    if (unreported.length === 0) return false
    this.unreported = []
    for (const ending of unreported) this.environment.send(ending())
    return true
  }
}

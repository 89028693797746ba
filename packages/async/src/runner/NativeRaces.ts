/**
 * Notices a step that is passed to `Promise.race` or `Promise.any`. Nothing here can learn when such a race is decided,
 * so a signal wait is refused: once it had lost, it would take a signal that a later wait is meant to get.
 */
import type { PendingStep } from "@runfold/step/code"
import { callersOf } from "./Callers.ts"

const refusal = (combinator: string, { stepId }: PendingStep) =>
  new TypeError(
    `The signal wait ${JSON.stringify(stepId)} was passed to Promise.${combinator}, where it would still take a signal after it had lost. Use step.race, or give step.signal a \`timeout\``
  )

/** `await` does not call a promise's own `then`, and the combinators do. What is made from the promise is watched too. */
export const watchRaces = <A>(promise: Promise<A>, step: PendingStep): Promise<A> => {
  function then(onValue: () => unknown, onError: () => unknown) {
    const [caller] = callersOf(then, 1)
    const name = caller?.getFileName() ? undefined : caller?.getFunctionName()
    if (name === "race" || name === "any") {
      if (step.kind === "signal") throw refusal(name, step)
      // If the scope ends without its result, that is no forgotten `await`.
      if (step.scope.unanswered.has(step.stepId)) step.scope.unanswered.set(step.stepId, { hasLost: true })
    }
    return watchRaces(Promise.prototype.then.call(promise, onValue, onError), step)
  }
  // oxlint-disable-next-line unicorn/no-thenable
  return Object.defineProperty(promise, "then", { value: then, writable: true, configurable: true })
}

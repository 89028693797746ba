/** Why something failed, and what a failed or cancelled run has left in effect. The text is not yet safe to print. */
import { type RunView, type SerializedError, StepId } from "@runfold/core"

/** The chain of reasons behind an error, nearest first. */
export const causesOf = ({ cause }: SerializedError): Array<SerializedError> =>
  cause ? [cause, ...causesOf(cause)] : []

export const nameAndMessage = ({ name, message }: SerializedError): string =>
  message.startsWith(name) ? message : `${name}: ${message}`

export const causeLines = (error: SerializedError): Array<string> =>
  causesOf(error).map((cause) => `Caused by ${nameAndMessage(cause)}`)

/** For one line. A reason that a message has already quoted is not repeated. */
export const messageWithCauses = (error: SerializedError): string =>
  causesOf(error).reduce((text, { message }) => (text.includes(message) ? text : `${text}: ${message}`), error.message)

export interface NotUndone {
  readonly stepId: string
  readonly why: string
}

export const notUndoneOf = ({ notUndone = [], steps }: RunView): Array<NotUndone> => {
  const errors = new Map(steps.map(({ stepId, error }) => [stepId, error]))
  return notUndone.map((stepId) => {
    const error = errors.get(StepId.compensationOf(stepId))
    return {
      stepId,
      why: error ? `its compensation failed: ${messageWithCauses(error)}` : "it was copied from another run"
    }
  })
}

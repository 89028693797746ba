/** What `step` needs of the JavaScript engine that runs the workflow's code. */
import type { Json, SerializedError } from "@runfold/core"
import type { GuestMessage } from "../turn/GuestMessage.ts"
import type { Demand } from "./Demand.ts"
import type { Task } from "./Task.ts"

export interface Environment {
  readonly send: (message: GuestMessage) => void
  /** The task of the code that is running. It is kept across `await`. */
  readonly currentTask: () => Task
  readonly within: <A>(task: Task, f: () => A) => A
  /** From now on, whatever awaits or races this promise is to follow `demand`. */
  readonly trackDemand: (promise: Promise<unknown>, demand: Demand) => void
  /** Throws for a value that cannot be stored. */
  readonly encode: (value: unknown) => Json
  readonly decode: (json: Json) => unknown
  readonly encodeError: (thrown: unknown) => SerializedError
  /** `site` is the stack for an error that was recorded without one. */
  readonly decodeError: (error: SerializedError, site: string) => Error
}

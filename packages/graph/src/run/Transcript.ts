/** A run's transcript: what its nodes write, as they write it, each line under its step's id, and again by attempt. */
import type { StepInfo } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Scope from "effect/Scope"
import { appendFileSync, closeSync, openSync } from "node:fs"
import * as NodeOutput from "../NodeOutput.ts"
import { PRIVATE_FILE } from "./RunFolder.ts"

export interface Transcript {
  /** An empty text only makes the file of the attempt, so that a reader can tell that it has printed nothing. */
  readonly write: (step: StepInfo, text: string) => void
}

/** The file is opened at the first write. Writes are synchronous, so a flood of output waits and does not pile up. */
export const makeTranscript = (path: string, turn: number): Effect.Effect<Transcript, never, Scope.Scope> =>
  Effect.gen(function* () {
    let descriptor: number | undefined
    let isClosed = false
    /** The step whose last line has no end yet. */
    let midLine: string | undefined
    let failure: unknown

    // The log has every result, so a full disk here is no reason to fail a node.
    const tryWriting = (write: () => void) => {
      const written = Either.try(write)
      if (Either.isLeft(written)) failure ??= written.left
    }
    const append = (text: string) =>
      tryWriting(() => appendFileSync((descriptor ??= openSync(path, "a", PRIVATE_FILE.mode)), text))

    yield* Effect.addFinalizer(() =>
      Effect.suspend(() => {
        isClosed = true
        if (midLine !== undefined) append("\n")
        if (descriptor !== undefined) closeSync(descriptor)
        return failure === undefined ? Effect.void : Effect.logWarning(`The transcript ${path} is incomplete`, failure)
      })
    )

    return {
      write: ({ stepId, attempt }, text) => {
        if (isClosed) return
        tryWriting(() => appendFileSync(NodeOutput.fileOf(path, { stepId, turn, attempt }), text, PRIVATE_FILE))
        if (text === "") return
        const label = `[${stepId}] `
        const start = midLine === stepId ? "" : `${midLine === undefined ? "" : "\n"}${label}`
        midLine = text.endsWith("\n") ? undefined : stepId
        append(start + text.replace(/\n(?!$)/g, () => `\n${label}`))
      }
    }
  })

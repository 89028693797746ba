/** A step records a digest of what it was based on, so that a later turn can tell whether that has changed. */
import type { StepState } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import { createHash } from "node:crypto"
import { type Data, toJson } from "../format/Data.ts"

export const fingerprint = (value: Data): string =>
  createHash("sha256").update(toJson(value)).digest("base64url").slice(0, 16)

const recordedAs =
  (key: string) =>
  ({ ref: { meta } }: StepState): string | undefined =>
    Predicate.isRecord(meta) && typeof meta[key] === "string" ? meta[key] : undefined

/** Of a node, the digest of its direct dependencies. Of a fan-out's child, that of its item. */
export const basisOf = recordedAs("basis")

/** Of a step that asked the agent. */
export const promptOf = recordedAs("prompt")

/** Of a gate, the digest of everything upstream of it: that is what the person was asked about. */
export const subjectOf = recordedAs("subject")

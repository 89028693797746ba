/** A step records a digest of what it was based on, so that a later turn can tell whether that has changed. */
import type { Json, StepState } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import { createHash } from "node:crypto"

export const fingerprint = (value: Json): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("base64url").slice(0, 16)

export const basisOf = ({ ref: { meta } }: StepState): unknown => (Predicate.isRecord(meta) ? meta["basis"] : undefined)

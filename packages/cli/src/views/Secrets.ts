/** Events hold values in their stored form, in which a secret is ciphertext. Nobody who reads an event has a use for that. */
import type { RunEvent } from "@runfold/core"
import * as Predicate from "effect/Predicate"

const redactFields = (object: Readonly<Record<string, unknown>>) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, redact(value)]))

const redact = (stored: unknown): unknown => {
  if (Array.isArray(stored)) return stored.map(redact)
  if (!Predicate.isRecord(stored)) return stored
  const { $: type, v } = stored
  if (type === "Redacted") return "<redacted>"
  // This wraps a user's object that has a `$` key of its own, which is no type.
  return type === "object" && Predicate.isRecord(v) ? { $: type, v: redactFields(v) } : redactFields(stored)
}

export const withoutSecrets = (event: RunEvent): RunEvent => redact(event) as RunEvent

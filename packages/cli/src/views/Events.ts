/** An event on one line. It knows no event by name, since the union is open. */
import type { RunEvent, SerializedError } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import type { Paint } from "../terminal/Style.ts"
import * as Text from "../terminal/Text.ts"
import { messageWithCauses } from "./Errors.ts"

/** Shown in a column of their own, or of use to the engine only. `--json` has them all. */
const LEFT_OUT = new Set(
  "_tag position at turn stepId kind nodeId nodeName parent meta compensable id runId seed nonce fromNonce rules hash after offset bookmark anonymous signalIds keyIds published ticket place direct permits".split(
    " "
  )
)

const isDefault = (key: string, value: unknown): boolean =>
  value === undefined ||
  value === false ||
  (key === "attempt" && value === 1) ||
  (Array.isArray(value) && value.length === 0)

const brief = (key: string, value: unknown): unknown => {
  if (key === "error" && Predicate.hasProperty(value, "message")) return messageWithCauses(value as SerializedError)
  if (key === "owner" && Predicate.isRecord(value)) return `${String(value["pid"])}@${String(value["host"])}`
  return key === "retryAt" ? new Date(value as number) : value
}

export const eventLine = (event: RunEvent, paint: Paint): string => {
  const fields = Object.entries(event)
    .filter(([key, value]) => !LEFT_OUT.has(key) && (key === "output" || !isDefault(key, value)))
    .map(([key, value]) => `${paint("dim", `${Text.inline(key)}=`)}${Text.excerpt(Text.json(brief(key, value)), 120)}`)
  const place = paint("dim", `${String(event.position).padStart(4)}  ${new Date(event.at).toISOString()}`)
  const step = "stepId" in event ? [paint("bold", Text.inline(event.stepId))] : []
  return `${place}  ${Text.inline(event._tag).padEnd(19)} ${[...step, ...fields].join(" ")}`.trimEnd()
}

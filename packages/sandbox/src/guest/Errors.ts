/** Errors on their way out of the VM. */
import type { Json, SerializedError } from "@runfold/core"
import { encode, isRedacted } from "./Values.ts"

const MAX_TEXT = 64 * 1024

/** Any value as text. Its own `toString` or getters may throw. */
export const show = (value: unknown): string => {
  const plain = (_key: string, item: unknown): unknown => {
    if (typeof item === "bigint" || item instanceof Error) return String(item)
    return item instanceof Map || item instanceof Set ? [...item] : item
  }
  try {
    const toText: (value: unknown, replacer: typeof plain) => string =
      typeof value === "object" && value !== null && !(value instanceof Error) && !isRedacted(value)
        ? JSON.stringify
        : String
    return toText(value, plain).slice(0, MAX_TEXT)
  } catch {
    return `[${typeof value}]`
  }
}

/** More than the host keeps. */
const MAX_CAUSES = 8

/** The fields that can be stored. The host then leaves out those that are large or secret. */
const fieldsOf = (thrown: object): Record<string, Json> =>
  Object.fromEntries(
    Object.entries(thrown).flatMap(([key, value]) => {
      try {
        return key === "cause" ? [] : [[key, encode(value, { maxValueDepth: 32 })]]
      } catch {
        return []
      }
    })
  )

/** As in the host: its `cause`, or else the first error in its list or among its fields. */
const causeOf = (thrown: Partial<AggregateError>): unknown =>
  thrown.cause ??
  (Array.isArray(thrown.errors) ? thrown.errors : Object.values(thrown)).find((value) => value instanceof Error)

/** The stack has the compiled script's lines, which the host maps to the author's. */
export const encodeError = (thrown: unknown, above: ReadonlyArray<unknown> = []): SerializedError => {
  if (typeof thrown !== "object" || thrown === null || isRedacted(thrown))
    return { name: "Error", message: show(thrown) }
  try {
    const { name = "Error", message = "", stack = "" } = thrown as Partial<Error>
    const { class: errorClass } = thrown as { readonly class?: unknown }
    const chain = [...above, thrown]
    const cause = causeOf(thrown) ?? thrown
    return {
      name: show(name),
      message: show(message),
      stack: show(stack),
      data: fieldsOf(thrown),
      ...((errorClass === "permanent" || errorClass === "transient") && { class: errorClass }),
      ...(chain.length <= MAX_CAUSES && !chain.includes(cause) && { cause: encodeError(cause, chain) })
    }
  } catch {
    return { name: "Error", message: show(thrown) }
  }
}

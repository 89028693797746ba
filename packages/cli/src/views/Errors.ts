/** Why something failed. The text is not yet safe to print. */
import type { SerializedError } from "@runfold/core"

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

const BRANCH = /^([│ ]*)[├└]─ (.*)$/
const FIELD = /^\[(?:"(.*)"|(\d+))\]$/

/** A schema's refusal is a tree that starts with the whole type. This puts each field that is wrong, and why, first. */
export const fieldFirst = (message: string): string => {
  const branches = message.split("\n").flatMap((line) => {
    const [, indent, text] = BRANCH.exec(line) ?? []
    return indent === undefined || text === undefined ? [] : [{ depth: indent.length, text }]
  })
  const path: typeof branches = []
  const reasons = branches.flatMap((branch, index) => {
    while ((path.at(-1)?.depth ?? -1) >= branch.depth) path.pop()
    path.push(branch)
    if ((branches[index + 1]?.depth ?? 0) > branch.depth) return []
    const field = path.flatMap(({ text }) => FIELD.exec(text)?.slice(1).join("") ?? []).join(".")
    return [field === "" ? branch.text : `${field}: ${branch.text}`]
  })
  return reasons.length === 0 ? message : reasons.join("\n")
}

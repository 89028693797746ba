/** The rule for a workflow's inputs, which is the same for a run, a sub-run and an include. */
import type { Data } from "../format/Data.ts"
import { didYouMean, quote } from "../format/Suggest.ts"
import { type Expr, type InputSpecs, literal } from "./Model.ts"

const needs = (workflow: string, name: string): string => `Workflow ${quote(workflow)} needs the input ${quote(name)}`

/** What an include's input is when the value that it is given turns out to be `null`. */
export const ifNotGiven = (workflow: string, specs: InputSpecs | undefined, name: string): Expr => {
  const spec = specs?.get(name)
  const isNeeded = spec?.required && spec.default === undefined
  return isNeeded ? { kind: "error", message: needs(workflow, name) } : literal(spec?.default ?? "")
}

/** Why the workflow refuses inputs of these names, and the values of those that are left out. */
export const matchInputs = (workflow: string, specs: InputSpecs | undefined, given: Iterable<string>) => {
  const names = new Set(given)
  const subject = `Workflow ${quote(workflow)}`
  const unknown = [...names].filter((name) => specs && !specs.has(name))
  const absent = [...(specs ?? [])].filter(([name]) => !names.has(name))
  const missing = absent.flatMap(([name, spec]) =>
    spec.required && spec.default === undefined ? needs(workflow, name) : []
  )
  return {
    refusals: [
      ...unknown.map((name) => `${subject} has no input ${quote(name)}${didYouMean(name, specs?.keys() ?? [])}`),
      ...missing
    ],
    missing,
    defaults: absent.map(([name, spec]): [string, Data] => [name, spec.default ?? ""])
  }
}

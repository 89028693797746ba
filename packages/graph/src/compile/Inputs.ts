/** The rule for a workflow's inputs, which is the same for a run, a sub-run and an include. */
import type { Json } from "@runfold/core"
import { didYouMean, quote } from "../format/Suggest.ts"
import type { InputSpecs } from "./Model.ts"

/** Why the workflow refuses inputs of these names, and the values of those that are left out. */
export const matchInputs = (workflow: string, specs: InputSpecs | undefined, given: Iterable<string>) => {
  const names = new Set(given)
  const subject = `Workflow ${quote(workflow)}`
  const unknown = [...names].filter((name) => specs && !specs.has(name))
  const absent = [...(specs ?? [])].filter(([name]) => !names.has(name))
  const missing = absent.filter(([, spec]) => spec.required && spec.default === undefined)
  return {
    refusals: [
      ...unknown.map((name) => `${subject} has no input ${quote(name)}${didYouMean(name, specs?.keys() ?? [])}`),
      ...missing.map(([name]) => `${subject} needs the input ${quote(name)}`)
    ],
    defaults: absent.map(([name, spec]): [string, Json] => [name, spec.default === undefined ? "" : spec.default])
  }
}

/** JavaScript has no compiler to find a mistyped option, which would be ignored: a run with no `runId` starts twice. */
export const checkOptionNames = (subject: string, options: unknown, names: ReadonlyArray<string>): void => {
  if (options === undefined) return
  if (typeof options !== "object" || options === null)
    throw new TypeError(`The options of ${subject} must be an object`)
  const stray = Object.keys(options).find((name) => !names.includes(name))
  if (stray !== undefined) throw new TypeError(`${subject} has no option \`${stray}\`. It has ${names.join(", ")}`)
}

/** The type makes the list complete. */
export const namesOf = <Options>(all: Record<keyof Options, true>): ReadonlyArray<string> => Object.keys(all)

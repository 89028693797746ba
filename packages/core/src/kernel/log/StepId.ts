/** A step's id is its path of names. `#` is reserved for suffixes that a runner or the engine adds. */

/** The id of the step called `name` in the scope `parent`. */
export const make = (parent: string | undefined, name: string): string => {
  const segment = /[%/#]/.test(name) ? name.replace(/[%/#]/g, encodeURIComponent) : name
  return parent === undefined ? segment : `${parent}/${segment}`
}

export const isInside = (stepId: string, ancestor: string): boolean => stepId.startsWith(`${ancestor}/`)

export const compensationOf = (stepId: string): string => `${stepId}#compensate`

export const isCompensation = (stepId: string): boolean => stepId.endsWith("#compensate")

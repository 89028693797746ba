/** Reads the stack, which is all that tells how a promise was made or who follows it. */

/** The nearest `count` calls outside `callee`. */
export const callersOf = (callee: (...args: never) => unknown, count: number): ReadonlyArray<NodeJS.CallSite> => {
  // oxlint-disable-next-line typescript/unbound-method
  const { prepareStackTrace, stackTraceLimit } = Error
  const holder: { stack?: ReadonlyArray<NodeJS.CallSite> } = {}
  try {
    Error.prepareStackTrace = (_error, sites) => sites
    Error.stackTraceLimit = count
    Error.captureStackTrace(holder, callee)
    return holder.stack ?? []
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit })
  }
}

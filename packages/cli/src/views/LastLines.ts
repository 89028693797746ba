/** The error of a graph's node ends with the last lines that it printed. Beside its whole output they are only noise. */
export const withoutLastLines = <A extends { readonly name: string; readonly message: string }>(error: A): A =>
  error.name === "NonZeroExit" || error.name === "NodeTimedOut"
    ? { ...error, message: error.message.replace(/:\n[^]*/, "") }
    : error

/** Names that the host and the code inside a VM have to agree on. */

/** The global that holds the runtime until the script's first module takes it. */
export const RUNTIME_GLOBAL = "__runfold"

/** The name of the workflow's script in the VM's stacks. */
export const SCRIPT = "<script>"

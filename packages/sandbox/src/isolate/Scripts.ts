/**
 * The scripts of a worker thread. The package's build replaces this module with their texts, since an application that
 * has been bundled has none of the files that they are made from.
 */
export { buildScripts as scripts } from "./BuildScripts.ts"

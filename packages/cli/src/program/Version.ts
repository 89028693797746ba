import { createRequire } from "node:module"

/** The manifest is two folders up in `@runfold/cli`, and three in `runfold`, whose `dist` has a folder a package. */
const manifest = import.meta.url.endsWith("/dist/cli/program/Version.js")
  ? "../../../package.json"
  : "../../package.json"

export const VERSION = (createRequire(import.meta.url)(manifest) as { readonly version: string }).version

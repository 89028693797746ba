/** The options that every command takes, from flags or else from the environment. */
import { withoutPassword } from "@runfold/stores"
import * as Context from "effect/Context"
import type { GlobalOptions } from "../program/Options.ts"
import * as Text from "../terminal/Text.ts"

export interface SettingsService {
  readonly store: string
  readonly module: string | undefined
  readonly agent: string | undefined
  /** A command to paste, with the flags that it needs in order to find the same run and the same code. */
  readonly command: (name: string, args: ReadonlyArray<string>, flags?: ReadonlyArray<string>) => string
}

export class Settings extends Context.Tag("@runfold/cli/Settings")<Settings, SettingsService>() {}

export { withoutPassword }

export const settingsOf = (options: GlobalOptions, env: NodeJS.ProcessEnv): SettingsService => {
  const { store, module, agent } = options
  const globals = Object.entries({ store: store && withoutPassword(store), module, agent }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, value]
  )
  return {
    store: store ?? (env["RUNFOLD_STORE"] || "sqlite:.runfold/runs.db"),
    module: module ?? (env["RUNFOLD_MODULE"] || undefined),
    agent: agent ?? (env["RUNFOLD_AGENT"] || undefined),
    command: (name, args, own = []) => {
      const flags = [...own, ...globals]
      const words = args.some((arg) => arg.startsWith("-")) ? [...flags, "--", ...args] : [...args, ...flags]
      return ["runfold", name, ...words].map(Text.shellWord).join(" ")
    }
  }
}

/** Ties a command to its code, which is loaded only when the command is chosen. */
import type { Command } from "commander"
import type { Command as Action } from "../Main.ts"
import type { GlobalOptions } from "./Options.ts"

/** Commander calls an action with the arguments and then the options. */
export const action = <Name extends string, Module extends Record<Name, (...parameters: never) => Action>>(
  load: () => Promise<Module>,
  name: Name
) =>
  async function (this: Command, ...parameters: Array<unknown>): Promise<void> {
    const [{ main }, commands] = await Promise.all([import("../Main.ts"), load()])
    const run = commands[name] as (...parameters: never) => Action
    await main(Reflect.apply(run, undefined, parameters), {
      ...this.parent?.parent?.opts<GlobalOptions>(),
      ...this.parent?.opts<GlobalOptions>(),
      ...this.opts<GlobalOptions>()
    })
  }

/** The `runfold` command line as a whole. */
import { Argument, Command } from "commander"
import * as Text from "../terminal/Text.ts"
import { addCommands } from "./Commands.ts"
import { COMPLETE, complete, scripts } from "./Completion.ts"
import { ExitCode } from "./ExitCode.ts"
import { withGlobalOptions } from "./Options.ts"
import { VERSION } from "./Version.ts"

const AFTER_HELP = `
Examples:
  runfold run release.yaml        start a pipeline and follow it
  runfold approve 3f2a            answer its gate from any terminal
  runfold resume 3f2a             continue after a failure or a crash
  runfold help run                the flags of one command

Exit codes:
  0 done or queued    1 failed or diverged       2 bad usage or file
  3 paused            4 cancelled or terminated  130, 143 SIGINT, SIGTERM`

const addCompletion = (program: Command): void => {
  program
    .command("completion")
    .description("print a completion script for your shell")
    .addArgument(new Argument("<shell>", "the shell").choices(Object.keys(scripts)))
    .addHelpText("after", '\nExamples:\n  eval "$(runfold completion bash)"\n  runfold completion fish | source')
    .action((shell: keyof typeof scripts) => console.log(scripts[shell]))
  program
    .command(COMPLETE, { hidden: true })
    .argument("[words...]")
    .action(async (typed: ReadonlyArray<string>) => {
      const found = complete(program, typed)
      if (found._tag === "Words") return found.words.forEach((word) => console.log(word))
      const [{ main }, { completeIds }] = await Promise.all([import("../Main.ts"), import("../commands/Inspect.ts")])
      return main(completeIds(found.prefix), found.store === undefined ? {} : { store: found.store })
    })
}

export const makeProgram = (): Command => {
  const program = new Command("runfold")
    .description("Durable workflows: run them, stop them, and look inside them.")
    .version(VERSION, "-V, --version", "print the version")
    // Without this, `deploy FILE --version 2` would print our version and exit 0.
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(Text.block(text)) })
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? ExitCode.done : ExitCode.usage))
    .addHelpText("after", AFTER_HELP)
  addCommands(withGlobalOptions(program))
  addCompletion(program.commandsGroup("Help:"))
  return program.helpCommand("help [command]", "show the help of a command")
}

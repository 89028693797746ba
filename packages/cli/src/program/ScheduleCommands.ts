/** The subcommands of `runfold schedules`, and their flags. */
import { type Command, Option } from "commander"
import { action } from "./Action.ts"
import { withStartFlags } from "./FleetOptions.ts"
import { wholeNumber, withGlobalOptions, word } from "./Options.ts"

const schedules = () => import("../commands/Schedules.ts")

export const addScheduleCommands = (parent: Command): void => {
  const named = (name: string, summary: string) =>
    parent.command(name).description(summary).argument("<name>", "the schedule's name", word)

  // The default would take a mistyped subcommand for an argument of its own.
  parent.enablePositionalOptions().hook("preSubcommand", ({ args: [first] }, chosen) => {
    if (first === undefined || first.startsWith("-") || first === chosen.name()) return
    const known = parent.commands.map((command) => command.name()).join(", ")
    parent.error(`error: unknown command 'schedules ${first}'. These are known: ${known}`)
  })
  parent
    .command("list", { isDefault: true })
    .description("list the schedules, newest first")
    .option("--prefix <text>", "only those whose name starts so", word)
    .option("--limit <n>", "how many", wholeNumber(1), 50)
    .action(action(schedules, "list"))
  const set = named("set", "create or replace a schedule")
    .argument("<cron>", 'when, such as "0 2 * * *" or @daily', word)
    .argument("<workflow>", "a workflow's name, for its active version; or a file, for what it holds now", word)
    .argument("[text]", "a graph's $ARGUMENTS; for other workflows, the input as a string")
    .option("--input <json>", "each run's input; @FILE reads it from a file and @- from stdin")
    .option("--time-zone <zone>", "such as Europe/Berlin (default: UTC)", word)
    .addOption(
      new Option("--overlap <policy>", "while an earlier run is open (default: allow)").choices(["allow", "skip"])
    )
    .addOption(
      new Option("--missed <policy>", "which ticks to start after downtime (default: latest)").choices([
        "latest",
        "all",
        "none"
      ])
    )
    .option("--version <version>", "with a name, keep to this version", word)
  withStartFlags(set).action(action(schedules, "set"))
  named("show", "show a schedule and its latest ticks").action(action(schedules, "show"))
  named("pause", "start no runs until it is unpaused").action(action(schedules, "pause"))
  named("unpause", "go on with its next tick").action(action(schedules, "unpause"))
  named("trigger", "queue a run now").action(action(schedules, "trigger"))
  named("remove", "delete a schedule, and keep its runs").action(action(schedules, "remove"))
  parent.commands.forEach(withGlobalOptions)
}

/** The commands, their flags and their help. A command's code is loaded only when it is chosen, so help is instant. */
import { Argument, Command, Option } from "commander"
import { action } from "./Action.ts"
import { startAtFlag, withBulkFlags, withFilterFlags, withStartFlags } from "./FleetOptions.ts"
import { duration, wholeNumber, withGlobalOptions, word } from "./Options.ts"
import { addScheduleCommands } from "./ScheduleCommands.ts"

const runs = () => import("../commands/Runs.ts")
const bulk = () => import("../commands/Bulk.ts")
const upgrading = () => import("../commands/Upgrade.ts")
const compensating = () => import("../commands/Compensate.ts")
const watch = () => import("../commands/Watch.ts")
const live = () => import("../commands/Live.ts")
const control = () => import("../commands/Control.ts")
const definitions = () => import("../commands/Definitions.ts")
const inspect = () => import("../commands/Inspect.ts")
const quotas = () => import("../commands/Quotas.ts")
const debug = () => import("../commands/Debug.ts")
const archive = () => import("../commands/Archive.ts")
const serve = () => import("../commands/Serve.ts")

/** Fixed, so that a link to a run outlasts a restart. */
const INSPECTOR_PORT = 7353

const id = (name = "<id>") => new Argument(name, "a run's id, or the start of a generated one").argParser(word)

export const addCommands = (program: Command): void => {
  const command = (name: string, summary: string, ...examples: ReadonlyArray<string>) =>
    program
      .command(name)
      .description(summary)
      .addHelpText("after", `\nExamples:\n${examples.map((example) => `  runfold ${example}`).join("\n")}`)

  program.commandsGroup("Run workflows:")
  const run = command(
    "run",
    "start a run and follow it",
    "run release.yaml",
    'run review.yaml "Fix the flaky test" --agent ask-model',
    `run order --module app.js --input '{"sku":"A1"}' --id order-17`
  )
    .argument("<workflow>", "a YAML, JavaScript or TypeScript file, or a workflow's name", word)
    .argument("[text]", "a graph's $ARGUMENTS; for other workflows, the input as a string")
    .option("--input <json>", "the input; @FILE reads it from a file and @- from stdin")
    .option("--id <id>", "the run's id; if that run exists with the same input, nothing new starts", word)
    .addOption(
      new Option("--if-exists <action>", "with --id, join that run even if it has another input").choices(["join"])
    )
    .option("--version <version>", "with a name, a version other than the active one", word)
    .option("--detach", "only queue the run, for a worker")
    .option("--base-branch <branch>", "a graph's $BASE_BRANCH (default: from config.yaml, or the git remote)", word)
    .option("--context <text>", "a graph's $CONTEXT")
    .option("--no-worktree", "run a graph in this folder, and not in a new git worktree")
  withStartFlags(run).addOption(startAtFlag()).action(action(runs, "run"))
  const resume = command(
    "resume",
    "continue a paused, failed or crashed run, or many",
    "resume 3f2a",
    "resume --status failed --label customer=acme"
  )
    .addArgument(id("[id]"))
    .option("--detach", "only hand the run to the workers, as is always done with many")
  withBulkFlags(resume).action(action(bulk, "resume"))
  for (const verb of ["approve", "reject"] as const) {
    command(verb, `${verb} a gate and continue the run`, `${verb} 3f2a`, `${verb} 3f2a "See the notes" --node review`)
      .addArgument(id())
      .argument("[text]", verb === "approve" ? "a comment" : "the reason")
      .option("--node <node>", "which gate, when several wait", word)
      .option("--decision <decision>", "one of the decisions that the gate declares", word)
      .action(action(runs, verb))
  }
  command("signal", "send a signal to a run", `signal order-17 approval '{"ok":true}'`)
    .addArgument(id())
    .argument("<name>", "the signal's name", word)
    .argument("[json]", "its payload; @FILE reads it from a file and @- from stdin")
    .option("--key <key>", "only a wait with this key takes it", word)
    .option("--id <id>", "the signal's own id: sent twice, it counts once", word)
    .option("--secret", "seal the payload, also if the run does not wait for it yet")
    .option("--wait", "until a worker has given the run the signal, and the run has reacted")
    .action(action(control, "signal"))
  const stops = [
    ["cancel", "ask a run, or many, to stop and undo their steps", "Wrong branch"],
    ["terminate", "end an open or failed run, or many, for good, undoing nothing", "Stuck"]
  ] as const
  for (const [verb, summary, reason] of stops) {
    const stop = command(verb, summary, `${verb} 3f2a "${reason}"`, `${verb} --label customer=acme --dry-run`)
      .addArgument(id("[id]"))
      .argument("[reason]", "recorded with the run")
    withBulkFlags(stop).option("--reason <text>", "recorded with each run").action(action(bulk, verb))
  }
  command("compensate", "undo the steps of a run that failed without doing so", "compensate 3f2a --module app.js")
    .addArgument(id())
    .action(action(compensating, "compensate"))
  command("restart", "forget every step and run again", "restart 3f2a")
    .addArgument(id())
    .action(action(runs, "restart"))
  command("evict", "forget a step and all after it, and run again", "evict 3f2a build --dry-run")
    .addArgument(id())
    .argument("<step>", "a step's id, as `show` prints it", word)
    .option("--dry-run", "only list the steps that it would forget")
    .action(action(runs, "evict"))
  command("worker", "execute queued and due runs until stopped", "worker --module app.js --concurrency 20")
    .option("--concurrency <n>", "how many runs at a time", wholeNumber(1))
    .option("--poll-interval <duration>", "how often to look for due runs, such as 500ms", duration)
    .option("--drain-timeout <duration>", "how long steps in flight get after a signal, such as 30s", duration)
    .action(action(serve, "worker"))
  addScheduleCommands(
    command(
      "schedules",
      "list, set, pause and remove the schedules in the store",
      "schedules",
      'schedules set nightly "0 2 * * *" report',
      "schedules pause nightly"
    )
  )

  program.commandsGroup("Manage definitions:")
  command("validate", "check workflow files, and run nothing", "validate .runfold/workflows/*.yaml")
    .argument("<file...>", "YAML, JavaScript or TypeScript files")
    .action(action(definitions, "validate"))
  command("deploy", "store a version, and start new runs on it", "deploy release.yaml", "deploy bill.ts --version 2")
    .argument("<file>", "a YAML, JavaScript or TypeScript file", word)
    .option("--name <name>", "default: a graph's own name, else the file's", word)
    .option("--version <version>", "default: a hash of the content", word)
    .option("--no-activate", "keep new runs on the active version")
    .action(action(definitions, "deploy"))
  command("activate", "start new runs on a deployed version", "activate bill 1")
    .argument("<name>", "the workflow's name", word)
    .argument("<version>", "one of its versions", word)
    .action(action(definitions, "activate"))
  const upgrade = command(
    "upgrade",
    "move open runs to another version, if they replay on it",
    "upgrade 3f2a --version 2",
    "upgrade --workflow bill --version 2 --dry-run"
  )
    .addArgument(id("[id]"))
    .requiredOption("--version <version>", "a deployed version, or one of --module", word)
    .option("--from <version>", "only runs that are on this version", word)
    .option("--dry-run", "only show which runs fit")
  withFilterFlags(upgrade.optionsGroup("With no id, for many runs at once:")).action(action(upgrading, "upgrade"))
  command("versions", "list a workflow's deployed versions", "versions bill")
    .argument("<name>", "the workflow's name", word)
    .action(action(definitions, "versions"))

  program.commandsGroup("Look at runs:")
  const examples = [
    "list",
    "list --status failed paused --workflow release",
    "list --label customer=acme --created-after 2h"
  ]
  withFilterFlags(command("list", "list runs, newest first", ...examples))
    .option("--limit <n>", "how many", wholeNumber(1), 50)
    .action(action(inspect, "list"))
  command("show", "show a run and its steps", "show 3f2a", "show 3f2a --at 12 --json")
    .addArgument(id())
    .option("--at <position>", "as it was after this event", wholeNumber(1))
    .option("--step <step>", "only this step, with its whole value or error, and what it printed", word)
    .action(action(inspect, "show"))
  command("history", "print a run's events", "history 3f2a", "history 3f2a --json | jq ._tag")
    .addArgument(id())
    .option("--after <position>", "only later events", wholeNumber(0))
    .action(action(inspect, "history"))
  command("watch", "follow a run until it ends", "watch 3f2a")
    .addArgument(id())
    .option("--no-follow", "show the run so far, and exit")
    .action(action(watch, "watch"))
  command("quotas", "show which quotas are in use, and who waits for them", "quotas", "quotas llm acme")
    .argument("[name]", "only this quota, with its holders and its first waiters", word)
    .argument("[key]", "only this key of it", word)
    .option("--limit <n>", "how many keys", wholeNumber(1), 50)
    .option("--waiters <n>", "how far to read into each queue", wholeNumber(0, 10_000), 10)
    .action(action(quotas, "list"))
  command("feed", "print what a run's steps emit, until it ends", "feed 3f2a tokens", "feed 3f2a --json --no-follow")
    .addArgument(id())
    .argument("[name]", "the feed's name (default: all of the run's feeds)", word)
    .option("--after <cursor>", "only later items; --json gives each item's cursor", word)
    .option("--no-follow", "print what there is so far, and exit")
    .action(action(live, "feed"))
  command("state", "print the latest value that a run has published", "state 3f2a status")
    .addArgument(id())
    .argument("<name>", "the state's name", word)
    .option("--at <position>", "as it was after this event", wholeNumber(1))
    .action(action(live, "state"))
  command("ui", "serve the web inspector", "ui", "ui --port 4000")
    .option("--port <port>", "on 127.0.0.1; 0 takes a free one", wholeNumber(0, 65535), INSPECTOR_PORT)
    .action(action(serve, "ui"))

  program.commandsGroup("Debug and maintain:")
  command(
    "replay",
    "check code against recorded runs, with no side effect",
    "replay 3f2a",
    "replay --all --against bill.ts"
  )
    .addArgument(id("[id]"))
    .option("--all", "every open run: of the candidate's workflow, or of any")
    .option("--against <workflow>", "a candidate: a workflow file, or a name for its active version", word)
    .option("--workflow <name>", "with --all, only runs of this workflow", word)
    .action(action(debug, "replay"))
  command("diff", "compare two runs step by step", "diff 3f2a 9c41")
    .addArgument(id("<a>"))
    .addArgument(id("<b>"))
    .action(action(debug, "diff"))
  command("fork", "copy a run up to an event into a new run", "fork 3f2a --at 12", "fork 3f2a --at 12 --version 2")
    .addArgument(id())
    .requiredOption("--at <position>", "the last event to copy, as `history` numbers it", wholeNumber(1))
    .option("--id <id>", "the new run's id", word)
    .option("--version <version>", "continue on another version of the workflow", word)
    .option("--take-over", "once resumed, undo the copied steps too if the fork is cancelled or fails")
    .action(action(debug, "fork"))
  command("export", "write a run tree and its definitions to one file", "export 3f2a --output run.jsonl")
    .addArgument(id())
    .option("-o, --output <file>", "default: stdout", word)
    .action(action(archive, "exportRun"))
  command("import", "read an exported run tree into the store", "import run.jsonl")
    .argument("<file>", "an export; - reads stdin", word)
    .action(action(archive, "importRun"))
  command("verify", "check every log against its index", "verify", "verify --rebuild")
    .option("--rebuild", "rebuild the index where it differs")
    .action(action(debug, "verify"))
  command("purge", "delete ended run trees", "purge 3f2a", "purge --older-than 30d")
    .addArgument(id("[id]"))
    .option("--older-than <duration>", "every tree that ended longer ago, such as 30d", duration)
    .option("--workflow <name>", "with --older-than, only runs of this workflow", word)
    .action(action(control, "purge"))

  program.commands.forEach(withGlobalOptions)
}

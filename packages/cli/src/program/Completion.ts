/** Shell completion. The scripts ask the command itself, so they never fall behind it. */
import type { Command } from "commander"

export const COMPLETE = "__complete"

/** Each passes the words up to the cursor, and falls back to file names when there is no candidate. */
export const scripts = {
  bash: `_runfold() {
  local IFS=$'\\n' words
  IFS=' ' read -ra words <<< "\${COMP_LINE:0:COMP_POINT}"
  [[ \${COMP_LINE:COMP_POINT-1:1} == " " ]] && words+=("")
  COMPREPLY=($(runfold ${COMPLETE} -- "\${words[@]:1}" 2>/dev/null))
}
complete -o default -F _runfold runfold`,
  zsh: `#compdef runfold
_runfold() {
  local -a found
  found=(\${(f)"$(runfold ${COMPLETE} -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _runfold runfold`,
  fish: `function __runfold
  set -l current (commandline -ct)
  set -l found (runfold ${COMPLETE} -- (commandline -opc)[2..] "$current" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$current"; end
end
complete -c runfold -f -a '(__runfold)'`
} as const

export type Completion =
  | { readonly _tag: "Words"; readonly words: ReadonlyArray<string> }
  | { readonly _tag: "RunIds"; readonly prefix: string; readonly store: string | undefined }

const RUN_ARGUMENTS = new Set(["id", "a", "b"])

/** What may stand in place of the last word. */
export const complete = (program: Command, typed: ReadonlyArray<string>): Completion => {
  const prefix = typed.at(-1) ?? ""
  const matching = (all: ReadonlyArray<string> = []): Completion => ({
    _tag: "Words",
    words: all.filter((candidate) => candidate.startsWith(prefix))
  })
  let command = program
  let position = 0
  let store: string | undefined
  const rest = typed.slice(0, -1)
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const option = command.options.find(({ long, short }) => word === long || word === short)
    if (option?.required) {
      if (rest.length === 0) return matching(option.argChoices)
      const value = rest.shift()
      if (option.long === "--store") store = value
    } else if (word.startsWith("-")) continue
    else if (command.commands.length > 0) command = command.commands.find((known) => known.name() === word) ?? command
    else position += 1
  }
  const help = command.createHelp()
  if (prefix.startsWith("-")) return matching(help.visibleOptions(command).flatMap(({ long }) => long ?? []))
  if (command.commands.length > 0) return matching(help.visibleCommands(command).map((known) => known.name()))
  const argument = command.registeredArguments[position]
  return argument && RUN_ARGUMENTS.has(argument.name())
    ? { _tag: "RunIds", prefix, store }
    : matching(argument?.argChoices)
}

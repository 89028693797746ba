/** What `upgrade` did. Runs that were refused for the same thing share one explanation. */
import type { UpgradeProgress, UpgradeRefusal } from "@runfold/core"
import { mark, type Paint } from "../terminal/Style.ts"
import { table } from "../terminal/Table.ts"
import * as Text from "../terminal/Text.ts"
import type { SettingsService } from "../wiring/Settings.ts"

interface Summary {
  readonly version: string
  readonly dryRun: boolean
  readonly counts: Readonly<Record<UpgradeProgress["outcome"], number>>
  readonly refused: ReadonlyArray<UpgradeRefusal>
}

const MAX_GROUPS = 10
const MAX_IDS = 5

type Group = [UpgradeRefusal, ...Array<UpgradeRefusal>]

/** Largest first. Numbers are left out of the comparison, since runs meet the same step in different rounds of a loop. */
const groupsOf = (refused: Summary["refused"]): Array<Group> => {
  const groups = new Map<string, Group>()
  for (const refusal of refused) {
    const { reason, message, advice, divergence } = refusal
    const isOfOneRun = reason === "child" || reason === "unreadable" || divergence?.cause === "value"
    const key = [advice, isOfOneRun ? divergence?.stepId : message].join().replace(/\d+/g, "")
    if (!groups.get(key)?.push(refusal)) groups.set(key, [refusal])
  }
  return [...groups.values()].sort((a, b) => b.length - a.length)
}

const groupLines = (group: Group, command: SettingsService["command"], paint: Paint): Array<string> => {
  const [{ runId, message, advice, divergence }] = group
  const ids = group.slice(0, MAX_IDS).map((refusal) => Text.inline(refusal.runId))
  const more = group.length > MAX_IDS ? ` and ${group.length - MAX_IDS} more` : ""
  const rows = [
    [group.length > 1 ? "Why, in the first" : "Why", Text.excerpt(message, 600)],
    ["What to do", Text.inline(advice)],
    ...(divergence ? [["See it", command("show", [runId], ["--at", String(divergence.position)])]] : [])
  ]
  return [
    "",
    `${mark(paint, "failed")} ${Text.count(group.length, "run")}: ${ids.join(", ")}${more}`,
    ...table(rows.map(([title = "", text = ""]) => [`  ${paint("dim", title)}`, text]))
  ]
}

export const upgradeLines = (
  { version, dryRun, counts, refused }: Summary,
  command: SettingsService["command"],
  paint: Paint
): Array<string> => {
  if (Object.values(counts).every((count) => count === 0)) return ["No open run matches."]
  const groups = groupsOf(refused)
  const others = [
    [counts.current, "Already on it"],
    [counts.passed, "On other versions"],
    [counts.refused, "Refused, and left as they were"]
  ] as const
  const unlisted = groups.slice(MAX_GROUPS).flat().length
  return [
    `${dryRun ? "Would upgrade" : "Upgraded"} ${Text.count(counts.upgraded, "run")} to version ${Text.quote(version)}.`,
    ...others.flatMap(([count, title]) => (count > 0 ? `${title}: ${Text.count(count, "run")}.` : [])),
    ...groups.slice(0, MAX_GROUPS).flatMap((group) => groupLines(group, command, paint)),
    ...(unlisted > 0 ? ["", `--json has the reasons of the other ${Text.count(unlisted, "run")}.`] : []),
    ...(dryRun && counts.upgraded > 0 ? ["", "Nothing was changed. Repeat it without --dry-run."] : [])
  ]
}

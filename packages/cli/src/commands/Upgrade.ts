/** `upgrade`: moves one open run, or all that the filters of `list` select, to another version. */
import { RunControl, type UpgradeProgress } from "@runfold/core"
import * as Effect from "effect/Effect"
import { usage } from "../Failure.ts"
import type { Command } from "../Main.ts"
import { ExitCode } from "../program/ExitCode.ts"
import { criteriaOf, type FilterFlags, selectsRuns } from "../program/FleetOptions.ts"
import { Output } from "../terminal/Output.ts"
import { upgradeLines } from "../views/Upgrades.ts"
import { acting } from "../wiring/Engine.ts"
import { Settings } from "../wiring/Settings.ts"
import { progressOn } from "./Bulk.ts"
import { findRunToChange } from "./Ids.ts"

interface UpgradeFlags extends FilterFlags {
  readonly version: string
  readonly from?: string
  readonly dryRun?: boolean
}

/** A run that has ended while the command ran needs nothing, unless it is the one that was asked for. */
export const upgrade = (id: string | undefined, flags: UpgradeFlags): Command => {
  const { version, from, dryRun = false, workflow = "" } = flags
  if (id === undefined ? workflow === "" : selectsRuns(flags)) {
    return usage("Give either a run's id, or --workflow with any other filters")
  }
  return Effect.gen(function* () {
    const printer = yield* Output
    const runs =
      id === undefined ? { ...criteriaOf({ ...flags, children: true }), workflow } : yield* findRunToChange(id)
    const show = progressOn(printer.err, "Checked")
    const counts = { upgraded: 0, current: 0, passed: 0, refused: 0 }
    const onProgress = (progress: UpgradeProgress) => (counts[progress.outcome]++, show(progress))
    const report = yield* (yield* RunControl).upgrade(runs, { version, from, dryRun, onProgress })
    const { command } = yield* Settings
    yield* printer.result({ version, dryRun, ...report }, (paint) =>
      upgradeLines({ version, dryRun, counts, refused: report.refused }, command, paint)
    )
    return report.refused.every(({ reason }) => reason === "ended" && id === undefined)
      ? ExitCode.done
      : ExitCode.failed
  }).pipe(Effect.provide(acting))
}

/** Progress as a tree, fitted to the height of a screen. */
import type { StepState, StepStatus } from "@runfold/core"
import { inColourOf, mark, type Paint, type Status } from "../terminal/Style.ts"
import * as Text from "../terminal/Text.ts"
import { duration } from "../terminal/Time.ts"
import { messageWithCauses } from "../views/Errors.ts"
import { fanOutLabel, outline, stepLabel, waitingFor } from "./Labels.ts"
import type { RunNode, RunTree } from "./RunTree.ts"

export interface DrawOptions {
  readonly now: number
  readonly height: number
  readonly paint: Paint
  /** Whether these lines will be drawn over, and so may animate. */
  readonly live: boolean
}

interface Row {
  readonly run: RunNode
  readonly step: StepState
  readonly child: RunNode | undefined
  readonly depth: number
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
export const REDRAW_MS = 100

const rowsOf = (tree: RunTree, run: RunNode, depth: number, rows: Array<Row> = []): Array<Row> => {
  for (const [step, level] of outline(run.state.steps.values(), ({ ref }) => ref.stepId)) {
    const child = step.childRunId === undefined ? undefined : tree.get(step.childRunId)
    rows.push({ run, step, child, depth: depth + level })
    if (child) rowsOf(tree, child, depth + level + 1, rows)
  }
  return rows
}

const isOpen = (status: StepStatus): boolean => status === "running" || status === "waiting"

/** A step whose child is running is shown as running, and one that an ended run left open as abandoned. */
const statusOf = ({ child, run, step }: Row): StepStatus => {
  if (run.state.ending && isOpen(step.status)) return "abandoned"
  return step.status === "waiting" && child?.state.status === "running" ? "running" : step.status
}

/** Work in progress and failures stay on the screen. What room is left goes to the latest steps nearest the top. */
const fit = (rows: ReadonlyArray<Row>, room: number): ReadonlyArray<Row> => {
  if (rows.length <= room) return rows
  const groups: Array<Array<Row>> = []
  for (const row of rows) {
    const status = statusOf(row)
    const rank = isOpen(status) ? 0 : status === "failed" ? 1 : 2 + row.depth
    ;(groups[rank] ??= []).push(row)
  }
  const ranked = groups.flatMap((group, rank) => (rank < 2 ? group.slice(0, room) : group.slice(-room).reverse()))
  const kept = new Set(ranked.slice(0, room - 1))
  return rows.filter((row) => kept.has(row))
}

const markOf = (status: Status, { live, now, paint }: DrawOptions): string =>
  live && status === "running"
    ? inColourOf(paint, status, SPINNER.charAt(Math.floor(now / REDRAW_MS) % SPINNER.length))
    : mark(paint, status)

const detailOf = ({ child, run, step }: Row, { now, paint }: DrawOptions): string => {
  const { lastFailure, ref, result, wait } = step
  if (result?._tag === "Failed") return paint("red", Text.gist(messageWithCauses(result.error)))
  if (result?.skipped !== undefined) return paint("dim", `skipped: ${Text.excerpt(result.skipped)}`)
  const progress = fanOutLabel(run.state, ref.stepId)
  if (progress) return paint(progress.includes("failed") ? "red" : "dim", progress)
  if (child) return paint("dim", `${Text.inline(child.state.created.workflow)} ${Text.inline(child.runId)}`)
  if (wait && !run.state.ending && wait.kind !== "nested" && wait.kind !== "child") {
    const why = wait.kind === "retry" && lastFailure ? `: ${Text.gist(messageWithCauses(lastFailure.error))}` : ""
    return paint(
      "yellow",
      `${wait.kind === "sleep" || wait.kind === "retry" ? "" : "waits "}${waitingFor(wait, (at) => `in ${duration(at - now)}`)}${why}`
    )
  }
  return ref.attempt > 1 ? paint("dim", `attempt ${ref.attempt}`) : ""
}

const rowLine = (row: Row, options: DrawOptions): string => {
  const { depth, run, step } = row
  const status = statusOf(row)
  const end = isOpen(step.status) ? (run.state.ending?.at ?? options.now) : step.updatedAt
  const took = status === "skipped" || status === "pending" ? "" : options.paint("dim", duration(end - step.startedAt))
  const head = `${"  ".repeat(depth)}${markOf(status, options)} ${stepLabel(step.ref)}`
  return [head, took, detailOf(row, options)].filter(Boolean).join("  ")
}

const tally = (rows: ReadonlyArray<Row>): string => {
  const counts = { completed: 0, skipped: 0, failed: 0, abandoned: 0, running: 0, waiting: 0, pending: 0 }
  for (const row of rows) counts[statusOf(row)] += 1
  return Object.entries(counts)
    .filter(([, n]) => n > 0)
    .map(([status, n]) => ` · ${n} ${status === "abandoned" ? "stopped" : status}`)
    .join("")
}

/** Printed once above the tree, and never cut, since both are there to be copied. */
export const heading = ({ state: { created } }: RunNode, paint: Paint): Array<string> => [
  `${paint("bold", Text.inline(created.workflow))}  ${paint("dim", "run")} ${Text.inline(created.runId)}`,
  ...(created.transcriptPath ? [paint("dim", `transcript ${Text.inline(created.transcriptPath)}`)] : [])
]

export const treeLines = (tree: RunTree, options: DrawOptions): Array<string> => {
  const { top } = tree
  if (top === undefined) return []
  const { height, now, paint } = options
  const { cancel, created, ending, status } = top.state
  const rows = rowsOf(tree, top, 1)
  const shown = fit(rows, Math.max(2, height - 1))
  const hidden = rows.length - shown.length
  const state = inColourOf(paint, status, cancel && !ending ? "stopping" : top.state.blocked ? "blocked" : status)
  return [
    ...(hidden > 0 ? [paint("dim", `  … ${Text.count(hidden, "more step")}`)] : []),
    ...shown.map((row) => rowLine(row, options)),
    `${markOf(status, options)} ${state}  ${paint("dim", duration((ending?.at ?? now) - created.at) + tally(rows))}`
  ]
}

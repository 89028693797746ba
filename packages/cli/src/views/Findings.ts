/** What `replay`, `diff` and `verify` found. */
import type { Difference, Problem, ReplayReport } from "@runfold/core"
import { mark, type Paint } from "../terminal/Style.ts"
import { table } from "../terminal/Table.ts"
import * as Text from "../terminal/Text.ts"

export const reportLines = ({ divergence, runId, steps }: ReplayReport, paint: Paint): Array<string> => {
  const run = `Run ${Text.inline(runId)}`
  if (divergence === undefined) {
    return [`${mark(paint, "completed")} ${run} replays: the code follows its ${Text.count(steps, "recorded step")}.`]
  }
  const rows = [
    ["The log holds", divergence.recorded],
    ["The code", divergence.attempted],
    ["What to do", divergence.advice]
  ] as const
  return [
    `${mark(paint, "failed")} ${run} diverges at event ${divergence.position}.`,
    ...table(rows.map(([title, text]) => [`  ${paint("dim", title)}`, Text.inline(text)]))
  ]
}

const WIDTH = 160

/** Two long texts are shown from shortly before where they part, or they would look the same. */
const sides = ({ a, b }: Difference): ReadonlyArray<string> => {
  const [left = "", right = ""] = [a, b].map((value) => (value === undefined ? "(none)" : Text.json(value)))
  let same = 0
  while (same < left.length && left[same] === right[same]) same += 1
  const from = same < WIDTH / 2 ? 0 : same - WIDTH / 4
  return [left, right].map((text) => (from > 0 ? "…" : "") + Text.excerpt(text.slice(from), WIDTH))
}

export const differenceLines = (
  a: string,
  b: string,
  differences: ReadonlyArray<Difference>,
  paint: Paint
): Array<string> => {
  const pair = ([left, right]: ReadonlyArray<string>) => [paint("red", `- ${left}`), paint("green", `+ ${right}`)]
  if (differences.length === 0) return ["The runs do not differ."]
  return [
    ...pair([a, b].map((runId) => `run ${Text.inline(runId)}`)),
    ...differences.flatMap((difference) => {
      const { stepId, subject } = difference
      return [
        "",
        paint("bold", stepId === undefined ? subject : `step ${Text.inline(stepId)}`),
        ...pair(sides(difference))
      ]
    })
  ]
}

export const problemLine = ({ message, rebuilt, runId, streamId }: Problem, paint: Paint): string =>
  `${mark(paint, rebuilt ? "completed" : "failed")} ${Text.inline(`${runId ?? streamId}: ${message}`)}${rebuilt ? " (rebuilt)" : ""}`

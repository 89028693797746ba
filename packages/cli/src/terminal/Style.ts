/** Colour, and the marks that stand for a status. */
import type { RunStatus, StepStatus } from "@runfold/core"
import { styleText } from "node:util"

type Format = "bold" | "dim" | "red" | "green" | "yellow" | "cyan" | "magenta"
export type Paint = (format: Format, text: string) => string

export const plain: Paint = (_format, text) => text

/** Colour only on a terminal. `hasColors` honours `NO_COLOR` and `TERM=dumb`. */
export const paintFor = (stream: NodeJS.WriteStream): Paint =>
  stream.isTTY && stream.hasColors()
    ? (format, text) => text && styleText(format, text, { validateStream: false })
    : plain

export type Status = RunStatus | StepStatus

const LOOKS: Readonly<Record<Status, readonly [mark: string, format: Format]>> = {
  pending: ["○", "dim"],
  running: ["●", "cyan"],
  waiting: ["◆", "yellow"],
  paused: ["◆", "yellow"],
  completed: ["✔", "green"],
  skipped: ["–", "dim"],
  failed: ["✘", "red"],
  abandoned: ["■", "magenta"],
  cancelled: ["■", "magenta"],
  terminated: ["■", "magenta"]
}

export const mark = (paint: Paint, status: Status): string => paint(LOOKS[status][1], LOOKS[status][0])

export const inColourOf = (paint: Paint, status: Status, text: string = status): string => paint(LOOKS[status][1], text)

import { progressText } from "../../../src/views/FanOut.ts"
import type { FanOutProgress, RunStatus, StepStatus, Tone } from "../../../src/inspector/Protocol.ts"
import { Icon, type IconName } from "./Icon.tsx"

type Status = RunStatus | StepStatus | "blocked"

/** Each has a shape as well as a colour. */
const LOOKS: Record<Status, readonly [Tone, IconName]> = {
  pending: ["plain", "ring"],
  running: ["busy", "spin"],
  paused: ["wait", "pause"],
  blocked: ["bad", "pause"],
  waiting: ["wait", "clock"],
  completed: ["good", "check"],
  failed: ["bad", "cross"],
  cancelled: ["plain", "stop"],
  terminated: ["bad", "stop"],
  skipped: ["plain", "skip"],
  abandoned: ["plain", "dash"]
}

export const toneOf = (status: Status): Tone => LOOKS[status][0]

export const StatusIcon = ({ status }: { readonly status: Status }) => (
  <span class={`status-icon ${toneOf(status)}`} role="img" aria-label={status} title={status}>
    <Icon name={LOOKS[status][1]} />
  </span>
)

export const FanOutTag = ({ progress }: { readonly progress: FanOutProgress }) => (
  <span class={progress.failed > 0 ? "tag bad" : "tag"}>{progressText(progress)}</span>
)

export const StatusBadge = ({ status }: { readonly status: Status }) => (
  <span class={`badge ${toneOf(status)}`}>
    <Icon name={LOOKS[status][1]} />
    {status}
  </span>
)

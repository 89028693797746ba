import type { Waiting } from "../../../src/inspector/Protocol.ts"
import { dateTime, duration, visible } from "../lib/format.ts"
import { Icon } from "../parts/Icon.tsx"
import { Link, Name } from "../parts/Text.tsx"
import * as Dialogs from "./Dialogs.ts"
import { isPresent, type View } from "./View.ts"

const dueNote = ({ run }: View, { dueAt, signal }: Waiting): string => {
  if (dueAt === undefined) return ""
  if (dueAt > run.time) return ` · ${signal === undefined ? "due" : "times out"} in ${duration(dueAt - run.time)}`
  return run.status === "paused" && !run.blocked ? ` · due since ${dateTime(dueAt)}. It needs a worker, or Resume` : ""
}

const answeredNote = ({ run }: View, { position, decision }: NonNullable<Waiting["answered"]>): string => {
  const what = decision === undefined ? "A signal" : `The answer “${decision}”`
  const awaits = run.held
    ? "The run is held, and takes it once it is resumed."
    : `It awaits a worker${run.blocked ? " whose code fits" : ""}.`
  return `${what} is recorded, as event ${position}. ${awaits}`
}

interface Props {
  readonly view: View
  readonly runId: string
  readonly wait: Waiting
}

/** A wait, with the buttons that end it. */
export const WaitNotice = ({ view, runId, wait }: Props) => {
  const { gate, signal, childRunId, answered, quota } = wait
  const answerable = isPresent(view) && !view.run.cancelling && !answered
  return (
    <div class="notice wait">
      <Icon name="clock" />
      <p>
        <strong>
          <Name text={wait.name} />
        </strong>
        {gate?.replies.map(({ stepId, text }) => (
          <span key={stepId} class="reply" tabIndex={0}>
            <b>{visible(stepId)} replied: </b>
            {visible(text)}
          </span>
        ))}
        <span>{visible(gate?.message ?? wait.note + dueNote(view, wait))}</span>
        {answered && <b class="emphasis">{visible(answeredNote(view, answered))}</b>}
        {wait.rejected && !answered && (
          <span class="emphasis bad">{visible(wait.rejected)}. The last signal was rejected for this.</span>
        )}
      </p>
      <div class="actions">
        {answerable &&
          gate?.decisions.map((decision) => (
            <button
              key={decision.id}
              class={decision.id === "approve" ? "primary" : undefined}
              onClick={() => view.openDialog(Dialogs.decide(runId, wait.name, gate, decision))}
            >
              {visible(decision.label)}
            </button>
          ))}
        {answerable && !gate && signal !== undefined && (
          <button class="primary" onClick={() => view.openDialog(Dialogs.signal(runId, wait))}>
            Send signal
          </button>
        )}
        {quota && (
          <Link to={{ view: "quotas", ...quota }} class="button">
            Show who has it
          </Link>
        )}
        {childRunId !== undefined && (
          <Link to={{ run: childRunId }} class="button">
            Open child run
          </Link>
        )}
      </div>
    </div>
  )
}

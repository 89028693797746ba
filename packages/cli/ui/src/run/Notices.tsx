import type { Waiting } from "../../../src/inspector/Protocol.ts"
import { dateTime, duration, number, visible } from "../lib/format.ts"
import { adjust } from "../lib/route.ts"
import { Icon } from "../parts/Icon.tsx"
import { Link, Name } from "../parts/Text.tsx"
import * as Dialogs from "./Dialogs.ts"
import { isPresent, type View } from "./View.ts"

const dueNote = ({ run }: View, { dueAt, signal }: Waiting): string => {
  if (dueAt === undefined) return ""
  if (dueAt > run.time) return ` · ${signal === undefined ? "due" : "times out"} in ${duration(dueAt - run.time)}`
  return run.status === "paused" ? ` · due since ${dateTime(dueAt)}. It needs a worker, or Resume` : ""
}

/** A wait, with the buttons that end it. */
export const WaitNotice = ({
  view,
  runId,
  wait
}: {
  readonly view: View
  readonly runId: string
  readonly wait: Waiting
}) => {
  const { gate, signal, childRunId } = wait
  const answerable = isPresent(view) && !view.run.cancelling
  return (
    <div class="notice wait">
      <Icon name="clock" />
      <p>
        <strong>
          <Name text={wait.name} />
        </strong>
        <span>{visible(gate?.message ?? wait.note + dueNote(view, wait))}</span>
        {wait.rejected && <span class="rejected bad">The last signal was rejected. {visible(wait.rejected)}</span>}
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
        {childRunId !== undefined && (
          <Link to={{ run: childRunId }} class="button">
            Open child run
          </Link>
        )}
      </div>
    </div>
  )
}

/** Waits are announced only at the latest event. At earlier ones they would make the page jump as the slider moves. */
export const announcedWaits = (view: View): ReadonlyArray<Waiting> => (isPresent(view) ? view.run.waiting : [])

/** Why the run stopped, or what it waits for. */
export const Notices = (view: View) => {
  const { runId, status, error, blame, notUndone, notUndoneTotal, waitingTotal } = view.run
  const waiting = announcedWaits(view)
  return (
    <section class="notices" aria-label="Notices">
      {error && (
        <div class={`notice ${status === "cancelled" ? "plain" : "bad"}`}>
          <Icon name="alert" />
          <p>
            <strong>{visible(error.name)}</strong>
            <span>{visible(error.message)}</span>
            {error.causes.map((cause, index) => (
              <span key={index}>Caused by {visible(cause)}</span>
            ))}
          </p>
          {blame !== undefined && (blame !== view.step || view.route.get("tab") === "events") && (
            <button onClick={() => adjust({ step: blame, in: undefined, tab: undefined })}>Show the step</button>
          )}
        </div>
      )}
      {notUndoneTotal > 0 && (
        <div class="notice bad">
          <Icon name="alert" />
          <p>
            <strong>Not undone</strong>
            {notUndone.map(({ stepId, why }) => (
              <span key={stepId}>{visible(`${stepId}: ${why}`)}</span>
            ))}
            {notUndoneTotal > notUndone.length && <span>and {number(notUndoneTotal - notUndone.length)} more</span>}
          </p>
        </div>
      )}
      {waiting.map((wait) => (
        <WaitNotice key={wait.stepId} view={view} runId={runId} wait={wait} />
      ))}
      {waiting.length > 0 && waitingTotal > waiting.length && (
        <button class="quiet" onClick={() => adjust({ match: "waiting", tab: undefined })}>
          Show all {number(waitingTotal)} waits
        </button>
      )}
    </section>
  )
}

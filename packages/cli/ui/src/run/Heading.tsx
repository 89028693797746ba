import { useState } from "preact/hooks"
import { act } from "../lib/api.ts"
import { dateTime, duration, number } from "../lib/format.ts"
import { Icon } from "../parts/Icon.tsx"
import { Labels } from "../parts/Labels.tsx"
import { StatusBadge } from "../parts/Status.tsx"
import { Name } from "../parts/Text.tsx"
import { toastError, toastResult } from "../parts/Toasts.tsx"
import * as Dialogs from "./Dialogs.ts"
import { canResume, isOpen, isPresent, moveTo, type View } from "./View.ts"

const Resume = ({ run }: View) => {
  const [busy, setBusy] = useState(false)
  // A run that no worker would take by itself can be handed to them without its code.
  const handsOver = run.lacks !== undefined && (run.status === "failed" || run.held)
  const resume = () => {
    setBusy(true)
    act({ _tag: handsOver ? "HandOver" : "Resume", runId: run.runId })
      .then(toastResult, toastError)
      .finally(() => setBusy(false))
  }
  return (
    <button
      class={run.status === "failed" || run.held || run.ownerTrouble ? "primary" : undefined}
      disabled={busy || (run.lacks !== undefined && !handsOver)}
      onClick={resume}
    >
      <Icon name="play" />
      {handsOver ? "Resume on a worker" : "Resume"}
    </button>
  )
}

/** Each button goes to a generation's last event, where all its steps are to be seen. */
const Generations = ({ run }: View) => {
  const { number: current, total, previous, next } = run.generation
  return (
    <span class="tag turner">
      <button
        class="quiet"
        aria-label="Previous generation"
        disabled={!previous}
        onClick={() => moveTo(run, previous!)}
      >
        <Icon name="left" />
      </button>
      generation {number(current)} of {number(total)}
      <button class="quiet" aria-label="Next generation" disabled={!next} onClick={() => moveTo(run, next!)}>
        <Icon name="right" />
      </button>
    </span>
  )
}

export const Heading = (view: View) => {
  const { run, openDialog } = view
  const present = isPresent(view)
  const open = present && isOpen(run)
  return (
    <div class="heading">
      <div class="identity">
        <h1>
          <Name text={run.workflow} />
          <StatusBadge status={run.blocked ? "blocked" : run.status} />
          {run.cancelling && <span class="tag">cancelling</span>}
          {run.held && <span class="tag">held until resumed</span>}
          {run.undoing && <span class={run.notUndoneTotal > 0 ? "tag bad" : "tag"}>{run.undoing}</span>}
          {run.generation.total > 1 && <Generations {...view} />}
        </h1>
        <p>
          Started {dateTime(run.createdAt)} · {duration(run.time - run.createdAt)}
          {isOpen(run) && " so far"}
        </p>
        <Labels labels={run.labels} />
      </div>
      <div class="actions" role="group" aria-label="Actions">
        {present && canResume(run) && <Resume {...view} />}
        {open && (
          <button onClick={() => openDialog(Dialogs.signal(run.runId))}>
            <Icon name="signal" />
            Signal
          </button>
        )}
        <button onClick={() => openDialog(Dialogs.fork(run))}>
          <Icon name="fork" />
          {present ? "Fork" : "Fork from here"}
        </button>
        {present && run.canCompensate && (
          <button
            class="danger"
            disabled={run.lacks !== undefined}
            onClick={() => openDialog(Dialogs.compensate(run.runId))}
          >
            <Icon name="undo" />
            Compensate
          </button>
        )}
        {open && !run.cancelling && (
          <button class="danger" onClick={() => openDialog(Dialogs.cancel(run.runId))}>
            <Icon name="stop" />
            Cancel
          </button>
        )}
        {(open || (present && run.status === "failed")) && (
          <button class="danger" onClick={() => openDialog(Dialogs.terminate(run.runId))}>
            Terminate
          </button>
        )}
      </div>
    </div>
  )
}

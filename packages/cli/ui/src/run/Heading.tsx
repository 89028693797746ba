import { useState } from "preact/hooks"
import { act } from "../lib/api.ts"
import { dateTime, duration } from "../lib/format.ts"
import { Icon } from "../parts/Icon.tsx"
import { StatusBadge } from "../parts/Status.tsx"
import { Name } from "../parts/Text.tsx"
import { toastError, toast } from "../parts/Toasts.tsx"
import * as Dialogs from "./Dialogs.ts"
import { isOpen, isPresent, type View } from "./View.ts"

const Resume = ({ run }: View) => {
  const [busy, setBusy] = useState(false)
  const resume = () => {
    setBusy(true)
    act({ _tag: "Resume", runId: run.runId })
      .then(({ message }) => toast(message), toastError)
      .finally(() => setBusy(false))
  }
  return (
    <button class={run.status === "failed" || run.held ? "primary" : undefined} disabled={busy} onClick={resume}>
      <Icon name="play" />
      Resume
    </button>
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
          <StatusBadge status={run.status} />
          {run.cancelling && <span class="tag">cancelling</span>}
          {run.held && <span class="tag">held until resumed</span>}
          {run.compensated && run.notUndoneTotal === 0 && (
            <span class="tag">{isOpen(run) ? "compensating" : "compensated"}</span>
          )}
        </h1>
        <p>
          Started {dateTime(run.createdAt)} · {duration(run.time - run.createdAt)}
          {isOpen(run) && " so far"}
        </p>
      </div>
      <div class="actions" role="group" aria-label="Actions">
        {(open || (present && run.status === "failed" && !run.compensated)) && <Resume {...view} />}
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

/** What the page asks before it acts. */
import type { Answers, Gate, Run, Waiting } from "../../../src/inspector/Protocol.ts"
import { number } from "../lib/format.ts"
import type { DialogSpec } from "../parts/Dialog.tsx"

const REJECTED = 422

/** What was last sent to each wait, since a worker may reject it after the dialog has closed. */
const lastPayloads = new Map<string, string>()

export const signal = (runId: string, wait?: Waiting): DialogSpec => {
  const place = JSON.stringify([runId, wait?.stepId])
  const readOnly = wait !== undefined
  // Kept when an answer is lost, so that sending again cannot answer a second wait.
  let id = wait?.signalId ?? crypto.randomUUID()
  return {
    title: "Send a signal",
    text: "It stays in the log until a wait with the same name and key takes it.",
    confirm: "Send",
    fields: [
      { name: "signal", label: "Name", value: wait?.signal, required: true, readOnly },
      { name: "key", label: "Key", value: wait?.key, placeholder: "None", readOnly },
      {
        name: "payload",
        label: "Payload, as JSON",
        value: wait?.rejected && lastPayloads.get(place),
        placeholder: "None",
        long: true
      }
    ],
    action: (typed) => {
      lastPayloads.set(place, typed("payload"))
      return { _tag: "Signal", runId, id, signal: typed("signal"), key: typed("key"), payload: typed("payload") }
    },
    onRefused: ({ status }) => void (status === REJECTED && (id = crypto.randomUUID()))
  }
}

export const decide = (
  runId: string,
  name: string,
  gate: Gate,
  { id, label }: Gate["decisions"][number]
): DialogSpec => ({
  title: `${label} ${name}?`,
  text: [...gate.replies.map(({ text }) => text), gate.message].join("\n\n"),
  confirm: label,
  destructive: id === "reject",
  fields: [{ name: "text", label: "Comment", placeholder: "None", long: true }],
  action: (typed) => ({ _tag: "Decide", runId, key: gate.key, decision: id, text: typed("text") })
})

export const cancel = (runId: string): DialogSpec => ({
  title: "Cancel this run?",
  text: "Its running steps are interrupted, its child runs are cancelled, and its compensations run.",
  confirm: "Cancel the run",
  destructive: true,
  fields: [{ name: "reason", label: "Reason", placeholder: "None" }],
  action: (typed) => ({ _tag: "Cancel", runId, reason: typed("reason") })
})

export const terminate = (runId: string): DialogSpec => ({
  title: "Terminate this run?",
  text: "It ends at once, with its child runs, and cannot be resumed. Nothing is undone.",
  confirm: "Terminate the run",
  destructive: true,
  fields: [{ name: "reason", label: "Reason", placeholder: "None" }],
  action: (typed) => ({ _tag: "Terminate", runId, reason: typed("reason") })
})

export const compensate = (runId: string): DialogSpec => ({
  title: "Undo this run's steps?",
  text: "Its compensations run, latest first. It stays failed, and can then be restarted but not resumed.",
  confirm: "Undo the steps",
  destructive: true,
  fields: [],
  action: () => ({ _tag: "Compensate", runId })
})

export const upgrade = ({ runId, version }: Run): DialogSpec => ({
  title: "Move this run to another version",
  text: `It is on version ${version}. Its history is replayed on the other first, with no side effect, and it moves only if that fits.`,
  confirm: "Upgrade the run",
  fields: [
    { name: "version", label: "Version", required: true },
    { name: "dryRun", label: "Only check whether it fits", checkbox: true }
  ],
  action: (typed) => ({ _tag: "Upgrade", runId, version: typed("version"), dryRun: typed("dryRun") === "on" })
})

export const evict = (runId: string, stepId: string, { forgets, steps }: Answers["evict"]): DialogSpec => ({
  title: `Evict ${stepId}?`,
  text: `The run forgets ${number(forgets)} of its ${number(steps)} steps: this one, those inside and around it, and all recorded after it. They run again at once, side effects included, with new idempotency keys.`,
  confirm: "Evict and run",
  destructive: true,
  fields: [],
  action: () => ({ _tag: "Evict", runId, stepId })
})

export const fork = ({ runId, version, event }: Run): DialogSpec => ({
  title: `Fork at event ${event.position}`,
  text: "The log up to this event is copied into a new run, which is held until you resume it. This run does not change.",
  confirm: "Fork",
  fields: [
    { name: "id", label: "New run id", placeholder: "A random one" },
    { name: "version", label: "Version", placeholder: version },
    {
      name: "takeOver",
      label: "Undo the copied steps too, if the fork is resumed and then cancelled or fails",
      checkbox: true
    }
  ],
  action: (typed) => ({
    _tag: "Fork",
    runId,
    at: event.position,
    newRunId: typed("id"),
    version: typed("version"),
    takeOver: typed("takeOver") === "on"
  })
})

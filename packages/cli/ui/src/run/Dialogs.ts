/** What the page asks before it acts. */
import type { Action, Gate, Run, Waiting } from "../../../src/inspector/Protocol.ts"

export interface Field {
  readonly name: string
  readonly label: string
  readonly value?: string | undefined
  readonly placeholder?: string
  readonly required?: boolean
  readonly long?: boolean
  /** Its value is `on` if it is ticked. */
  readonly checkbox?: boolean
}

export interface DialogSpec {
  readonly title: string
  readonly text: string
  readonly confirm: string
  readonly destructive?: boolean
  readonly fields: ReadonlyArray<Field>
  readonly action: (typed: (name: string) => string) => Action
}

export const signal = (runId: string, wait?: Waiting): DialogSpec => ({
  title: "Send a signal",
  text: "It stays in the log until a wait with the same name and key takes it.",
  confirm: "Send",
  fields: [
    { name: "signal", label: "Name", value: wait?.signal, required: true },
    { name: "key", label: "Key", value: wait?.key, placeholder: "None" },
    { name: "payload", label: "Payload, as JSON", placeholder: "None", long: true }
  ],
  action: (typed) => ({ _tag: "Signal", runId, signal: typed("signal"), key: typed("key"), payload: typed("payload") })
})

export const decide = (
  runId: string,
  name: string,
  gate: Gate,
  { id, label }: Gate["decisions"][number]
): DialogSpec => ({
  title: `${label} ${name}?`,
  text: gate.message,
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

export const evict = (runId: string, stepId: string): DialogSpec => ({
  title: `Evict ${stepId}?`,
  text: "The run forgets this step, the steps inside it and all recorded after it. They run again at once, side effects included, with new idempotency keys.",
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

import { useState } from "preact/hooks"
import type { Answers } from "../../../src/inspector/Protocol.ts"
import { act } from "../lib/api.ts"
import { dateTime, duration, number, visible } from "../lib/format.ts"
import { useLive } from "../lib/live.ts"
import { Dialog, type DialogSpec } from "../parts/Dialog.tsx"
import { Labels } from "../parts/Labels.tsx"
import { PageShell } from "../parts/PageShell.tsx"
import { Empty, Link, Name, RunLink } from "../parts/Text.tsx"
import { toastError, toastResult } from "../parts/Toasts.tsx"
import { Facts, Section } from "../parts/Values.tsx"
import { NextTick, whenOf } from "./ScheduleList.tsx"

interface Props {
  readonly schedule: Answers["schedule"]
}

const trigger = (name: string): DialogSpec => ({
  title: `Trigger ${name}?`,
  text: "A run is queued now, also if the schedule is paused or an earlier run is open.",
  confirm: "Queue a run",
  fields: [],
  action: () => ({ _tag: "Schedule", name, verb: "trigger" })
})

const remove = (name: string): DialogSpec => ({
  title: `Remove ${name}?`,
  text: "The schedule is deleted, with its input and its ticks. Its runs stay.",
  confirm: "Remove the schedule",
  destructive: true,
  fields: [],
  action: () => ({ _tag: "Schedule", name, verb: "remove" })
})

const Actions = ({ schedule: { name, paused } }: Props) => {
  const [spec, setSpec] = useState<DialogSpec | undefined>(undefined)
  const toggle = () => act({ _tag: "Schedule", name, verb: paused ? "unpause" : "pause" }).then(toastResult, toastError)
  return (
    <div class="actions" role="group" aria-label="Actions">
      <Link to={{ id: `${name}@` }} class="button">
        Its runs
      </Link>
      <button onClick={toggle}>{paused ? "Unpause" : "Pause"}</button>
      <button onClick={() => setSpec(trigger(name))}>Trigger</button>
      <button class="danger" onClick={() => setSpec(remove(name))}>
        Remove
      </button>
      {spec && <Dialog spec={spec} onClose={() => setSpec(undefined)} />}
    </div>
  )
}

const Details = ({ schedule }: Props) => (
  <div class="card details">
    <Facts
      facts={{
        Workflow: `${schedule.workflow}, ${schedule.version === undefined ? "its active version" : `version ${schedule.version}`}`,
        When: whenOf(schedule),
        Next: <NextTick schedule={schedule} />,
        Overlap: schedule.overlap + (schedule.skipped > 0 ? `, with ${number(schedule.skipped)} skipped so far` : ""),
        Missed: schedule.missed,
        Timeout: schedule.timeoutMs !== undefined && duration(schedule.timeoutMs),
        Labels: Object.keys(schedule.labels).length > 0 && <Labels labels={schedule.labels} />
      }}
    />
    <Section title="Input">
      <pre>{visible(schedule.input)}</pre>
    </Section>
  </div>
)

const Ticks = ({ schedule: { ticks } }: Props) => (
  <div class="card">
    {ticks.length === 0 ? (
      <Empty title="No tick yet" />
    ) : (
      <table class="stacked" aria-label="Latest ticks">
        <thead>
          <tr>
            <th>Tick</th>
            <th>Outcome</th>
            <th>Run</th>
          </tr>
        </thead>
        <tbody>
          {ticks.map(({ at, outcome, runId }, index) => (
            <tr key={index}>
              <td>{dateTime(at)}</td>
              <td>{outcome === "skipped" ? "skipped, since a run was open" : outcome}</td>
              <td>
                <RunLink runId={runId} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    )}
  </div>
)

export const SchedulePage = ({ name }: { readonly name: string }) => {
  const { value: schedule, error } = useLive("schedule", { name })
  const trail = (
    <span aria-current="page">
      <Name text={name} />
    </span>
  )
  return (
    <PageShell title={name} section="Schedules" trail={trail} error={error}>
      {schedule && (
        <main class="list">
          <div class="heading">
            <div class="identity">
              <h1>
                <Name text={name} />
              </h1>
            </div>
            <Actions schedule={schedule} />
          </div>
          <Details schedule={schedule} />
          <Ticks schedule={schedule} />
        </main>
      )}
    </PageShell>
  )
}

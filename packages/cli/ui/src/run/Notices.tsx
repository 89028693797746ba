import type { ComponentChildren } from "preact"
import type { Tone, Waiting } from "../../../src/inspector/Protocol.ts"
import { dateTime, number, visible } from "../lib/format.ts"
import { adjust } from "../lib/route.ts"
import { Icon } from "../parts/Icon.tsx"
import { Link, RunLink } from "../parts/Text.tsx"
import { UpgradeButton } from "./Panels.tsx"
import { canResume, isOpen, isPresent, type View } from "./View.ts"
import { WaitNotice } from "./WaitNotice.tsx"

interface NoticeProps {
  readonly tone: Tone
  readonly title: string
  readonly button?: ComponentChildren
  readonly children: ComponentChildren
}

const Notice = ({ tone, title, button, children }: NoticeProps) => (
  <div class={`notice ${tone}`}>
    <Icon name="alert" />
    <p>
      <strong>{visible(title)}</strong>
      {children}
    </p>
    {button}
  </div>
)

const More = ({ total, shown }: { readonly total: number; readonly shown: number }) =>
  total > shown ? <span>and {number(total - shown)} more</span> : null

const LAST_LINES = 3

/** A program's output ends with the reason for its failure. The panel has the whole. */
const ends = (message: string): string => {
  const [first, ...rest] = message.split("\n")
  return rest.length > LAST_LINES + 1 ? [`${first} …`, ...rest.slice(-LAST_LINES)].join("\n") : message
}

const Ending = ({ run: { status, error, blame }, step, route }: View) => {
  if (error === undefined) return null
  const button = blame !== undefined && (blame !== step || route.get("tab") === "events") && (
    <button onClick={() => adjust({ step: blame, in: undefined, tab: undefined })}>Show the step</button>
  )
  return (
    <Notice tone={status === "cancelled" ? "plain" : "bad"} title={error.name} button={button}>
      <span>{visible(ends(error.message))}</span>
      {error.causes.map((cause, index) => (
        <span key={index}>Caused by {visible(cause)}</span>
      ))}
    </Notice>
  )
}

const NotUndone = ({ run: { notUndone, notUndoneTotal } }: View) =>
  notUndoneTotal === 0 ? null : (
    <Notice tone="bad" title="Not undone">
      {notUndone.map(({ runId, stepId, why }) => (
        <span key={`${runId}/${stepId}`}>
          {visible(stepId)}
          {runId !== undefined && (
            <>
              {" of run "}
              <RunLink runId={runId} />
            </>
          )}
          : {visible(why)}
        </span>
      ))}
      <More total={notUndoneTotal} shown={notUndone.length} />
    </Notice>
  )

const Unread = ({ run }: View) =>
  run.unreadTotal === 0 ? null : (
    <Notice tone="plain" title={isOpen(run) ? "Signals that no wait has taken yet" : "Signals that were never read"}>
      {run.unread.map(({ position, note }) => (
        <span key={position}>
          {visible(note)}, <Link to={{ run: run.runId, tab: "events", at: position }}>event {number(position)}</Link>
        </span>
      ))}
      <More total={run.unreadTotal} shown={run.unread.length} />
    </Notice>
  )

/** What keeps the run from going on, other than its own waits. */
const Obstacles = (view: View) => {
  const { run } = view
  const { blocked, lacks, owner, ownerTrouble, startAt = 0 } = run
  return (
    <>
      {blocked && (
        <Notice
          tone="bad"
          title="Blocked: the code does not fit this run's history"
          button={isPresent(view) && <UpgradeButton {...view} />}
        >
          <span>{visible(blocked.message)}</span>
          <span>Workers try the run again by themselves, and so does Resume.</span>
        </Notice>
      )}
      {ownerTrouble && (
        <Notice tone="bad" title="Nothing is executing this run">
          <span>{visible(`${owner} ${ownerTrouble}. A worker takes the run over, and so does Resume.`)}</span>
        </Notice>
      )}
      {run.status === "pending" && startAt > run.time && (
        <Notice tone="wait" title="Not started yet">
          <span>It starts at {dateTime(startAt)}.</span>
        </Notice>
      )}
      {lacks && canResume(run) && (
        <Notice tone="plain" title="This inspector cannot execute the run">
          <span>{visible(lacks)}. Until then, what you send is recorded for a worker.</span>
        </Notice>
      )}
    </>
  )
}

/** Waits are announced only at the latest event. At earlier ones they would make the page jump as the slider moves. */
export const announcedWaits = (view: View): ReadonlyArray<Waiting> => (isPresent(view) ? view.run.waiting : [])

/** Why the run stopped, or what it waits for. */
export const Notices = (view: View) => {
  const { runId, waitingTotal } = view.run
  const waiting = announcedWaits(view)
  return (
    <section class="notices" aria-label="Notices">
      <NotUndone {...view} />
      <Ending {...view} />
      <Obstacles {...view} />
      {waiting.map((wait) => (
        <WaitNotice key={wait.stepId} view={view} runId={runId} wait={wait} />
      ))}
      {waiting.length > 0 && waitingTotal > waiting.length && (
        <button class="quiet" onClick={() => adjust({ match: "waiting", tab: undefined })}>
          Show all {number(waitingTotal)} waits
        </button>
      )}
      {isPresent(view) && <Unread {...view} />}
    </section>
  )
}

/** The side of a run's page while no step is chosen: the run itself, or the current event. */
import { clock, dateTime, number, visible } from "../lib/format.ts"
import { useLive } from "../lib/live.ts"
import { adjust, type Query } from "../lib/route.ts"
import { Icon } from "../parts/Icon.tsx"
import { Link, RunLink } from "../parts/Text.tsx"
import { Facts, Failure, Value } from "../parts/Values.tsx"
import * as Dialogs from "./Dialogs.ts"
import { isOpen, isPresent, type View } from "./View.ts"

export const UpgradeButton = ({ run, openDialog }: View) => (
  <button onClick={() => openDialog(Dialogs.upgrade(run))}>Upgrade</button>
)

const Links = ({ links }: { readonly links: ReadonlyArray<readonly [text: string, to: Query]> }) => (
  <ul>
    {links.map(([text, to]) => (
      <li key={text}>
        <Link to={to}>{visible(text)}</Link>
      </li>
    ))}
  </ul>
)

const Upgrades = ({ run: { runId, upgrades } }: View) => (
  <ul>
    {upgrades.map(({ position, version }) => (
      <li key={position}>
        to {visible(version)}, at <Link to={{ run: runId, tab: "events", at: position }}>event {number(position)}</Link>
      </li>
    ))}
  </ul>
)

export const RunPanel = (view: View) => {
  const { run } = view
  const { runId, states, statesTotal } = run
  const feeds = run.feeds.map(({ name, stepId }) => [name, { run: runId, step: stepId, at: view.at }] as const)
  const quotas = run.quotas.map(
    ({ name, key }) => [key === undefined ? name : `${name} for ${key}`, { view: "quotas", name, key }] as const
  )
  return (
    <aside class="card panel" aria-label="Run">
      <header>
        <h2>Run</h2>
        {isPresent(view) && isOpen(run) && !run.blocked && <UpgradeButton {...view} />}
      </header>
      <div class="panel-body">
        <Facts
          facts={{
            Id: runId,
            Version: run.version,
            Upgraded: run.upgrades.length > 0 && <Upgrades {...view} />,
            Patches: run.patches.length > 0 && run.patches.join(", "),
            Feeds: feeds.length > 0 && <Links links={feeds} />,
            Holds: quotas.length > 0 && <Links links={quotas} />,
            Runner: run.runner,
            Turns: number(run.turn),
            Epoch: run.epoch > 1 && number(run.epoch),
            Priority: run.priority,
            "Start at": run.startAt && dateTime(run.startAt),
            "Times out": run.timeoutAt && dateTime(run.timeoutAt),
            Owner: run.owner,
            Parent: run.parentRunId && <RunLink runId={run.parentRunId} />,
            "Fork of": run.forkedFrom && <RunLink runId={run.forkedFrom.runId} at={run.forkedFrom.position} />,
            Transcript: run.transcriptPath
          }}
        />
        {states.map(({ name, value }) => (
          <Value key={name} title={`State ${name}`} runId={runId} shown={value} />
        ))}
        {statesTotal > states.length && (
          <p class="hint">It has {number(statesTotal - states.length)} more states, which are among its events.</p>
        )}
        <Value title="Input" runId={runId} shown={run.input} />
        <Value title="Output" runId={runId} shown={run.output} />
        {run.status === "failed" && <Failure title="Error" runId={runId} error={run.error} />}
      </div>
    </aside>
  )
}

/** On a narrow screen it would lie below the list, so it opens over that when an event is chosen. */
export const EventPanel = ({ run, at, route }: View) => {
  const { value: event } = useLive("event", { run: run.runId, at })
  return (
    <aside class={route.has("details") ? "card panel sheet" : "card panel"} aria-label="Event">
      <header>
        <h2>{event?.tag}</h2>
        {route.has("details") && (
          <button class="quiet narrow-only" aria-label="Close" onClick={() => adjust({ details: undefined })}>
            <Icon name="cross" />
          </button>
        )}
      </header>
      {event && (
        <div class="panel-body">
          <Facts
            facts={{
              Position: number(event.position),
              Turn: number(event.turn),
              Date: dateTime(event.at),
              Clock: clock(event.at)
            }}
          />
          <Value title="Fields" runId={run.runId} shown={event.fields} />
        </div>
      )}
    </aside>
  )
}

/** The side of a run's page: the chosen step or event, or else the run itself. */
import type { StepDetail } from "../../../src/inspector/Protocol.ts"
import { useLive } from "../lib/api.ts"
import { clock, dateTime, duration, number, visible } from "../lib/format.ts"
import { go, merge } from "../lib/route.ts"
import { Icon } from "../parts/Icon.tsx"
import { StatusBadge } from "../parts/Status.tsx"
import { Empty, Name, RunLink } from "../parts/Text.tsx"
import { Facts, Failure, Section, Value } from "../parts/Values.tsx"
import { announcedWaits, WaitNotice } from "./Notices.tsx"
import * as Dialogs from "./Dialogs.ts"
import { isPresent, moveTo, selectStep, type View } from "./View.ts"

export const RunPanel = ({ run }: View) => (
  <aside class="card panel" aria-label="Run">
    <header>
      <h2>Run</h2>
    </header>
    <div class="panel-body">
      <Facts
        facts={{
          Id: run.runId,
          Version: run.version,
          Runner: run.runner,
          Turns: number(run.turn),
          Epoch: run.epoch > 1 && number(run.epoch),
          Owner: run.owner,
          Parent: run.parentRunId && <RunLink runId={run.parentRunId} />,
          "Fork of": run.forkedFrom && <RunLink runId={run.forkedFrom.runId} at={run.forkedFrom.position} />,
          Transcript: run.transcriptPath
        }}
      />
      <Value title="Input" runId={run.runId} shown={run.input} />
      <Value title="Output" runId={run.runId} shown={run.output} />
      {run.status === "failed" && <Failure title="Error" runId={run.runId} error={run.error} />}
    </div>
  </aside>
)

const History = ({ view, step }: { readonly view: View; readonly step: StepDetail }) => {
  const jump = (at: number) =>
    view.inRun === undefined ? moveTo(view.run, at) : go(merge({ run: step.runId, step: step.stepId, at }))
  return (
    <Section title="History">
      <ol class="history">
        {step.spans.map((span) => (
          <li>
            <button title={`Go to event ${span.position}`} onClick={() => jump(span.position)}>
              <i class={`span ${span.kind} ${span.outcome}`} />
              <span>{visible(span.note)}</span>
              <span class="figure">{duration(span.to - span.from)}</span>
            </button>
          </li>
        ))}
      </ol>
    </Section>
  )
}

const StepBody = ({ view, step }: { readonly view: View; readonly step: StepDetail }) => {
  const { runId, stepId, waiting } = step
  const announced = view.inRun === undefined && announcedWaits(view).some((wait) => wait.stepId === stepId)
  return (
    <>
      <div class="panel-body">
        {waiting && !announced && <WaitNotice view={view} runId={runId} wait={waiting} />}
        <Facts
          facts={{
            "Step id": stepId,
            Kind: step.kind,
            Started: dateTime(step.time.from),
            Duration: duration(step.time.to - step.time.from),
            Skipped: step.skipped,
            "In run": view.inRun && <RunLink runId={runId} />,
            "Child run": step.childRunId && <RunLink runId={step.childRunId} />
          }}
        />
        <Value title="Output" runId={runId} shown={step.output} />
        <Failure title={step.status === "failed" ? "Error" : "Latest error"} runId={runId} error={step.error} />
        <Value title="Payload" runId={runId} shown={step.payload} />
        {step.status !== "skipped" && <History view={view} step={step} />}
      </div>
      {isPresent(view) && !view.run.compensated && view.run.status !== "terminated" && (
        <footer>
          <button class="danger" onClick={() => view.openDialog(Dialogs.evict(runId, stepId))}>
            <Icon name="undo" />
            Evict
          </button>
          <span class="hint">Run again from this step</span>
        </footer>
      )}
    </>
  )
}

export const StepPanel = (view: View) => {
  const { value: step } = useLive("step", { run: view.run.runId, at: view.at, step: view.step, in: view.inRun })
  return (
    <aside class="card panel sheet" aria-label="Step">
      <header>
        <h2>
          <Name text={step?.name ?? view.step ?? ""} />
        </h2>
        {step && <StatusBadge status={step.status} />}
        <button class="quiet" aria-label="Close" onClick={() => selectStep(undefined)}>
          <Icon name="cross" />
        </button>
      </header>
      {step && <StepBody view={view} step={step} />}
      {step === null && <Empty title="Not started">The run has no such step at this point in its log.</Empty>}
    </aside>
  )
}

export const EventPanel = ({ run, at }: View) => {
  const { value: event } = useLive("event", { run: run.runId, at })
  return (
    <aside class="card panel" aria-label="Event">
      <header>
        <h2>{event?.tag}</h2>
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

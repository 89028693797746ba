/** The side of a run's page while a step is chosen. */
import { useState } from "preact/hooks"
import type { StepDetail } from "../../../src/inspector/Protocol.ts"
import { withoutLastLines } from "../../../src/views/LastLines.ts"
import { ask } from "../lib/api.ts"
import { dateTime, duration, visible } from "../lib/format.ts"
import { useLive } from "../lib/live.ts"
import { go, merge, type Query } from "../lib/route.ts"
import { Icon } from "../parts/Icon.tsx"
import { Pager } from "../parts/Pager.tsx"
import { FanOutTag, StatusBadge, StatusIcon } from "../parts/Status.tsx"
import { Empty, Link, Name, RunLink } from "../parts/Text.tsx"
import { toastError } from "../parts/Toasts.tsx"
import { Facts, Failure, Section, Value } from "../parts/Values.tsx"
import * as Dialogs from "./Dialogs.ts"
import { Feed } from "./Feed.tsx"
import { announcedWaits } from "./Notices.tsx"
import { Printed } from "./Printed.tsx"
import { isPresent, moveTo, selectStep, type View } from "./View.ts"
import { WaitNotice } from "./WaitNotice.tsx"

interface Props {
  readonly view: View
  readonly step: StepDetail
  readonly turnTo: (pages: Query) => void
}

const History = ({ view, step, turnTo }: Props) => {
  const jump = (at: number) =>
    view.inRun === undefined ? moveTo(view.run, at) : go(merge({ run: step.runId, step: step.stepId, at }))
  const pager = <Pager label="history" slice={step.history} onTurn={(history) => turnTo({ history })} />
  return (
    <Section title="History" tool={pager}>
      <ol class="history">
        {step.history.items.map((span) => (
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

const Items = ({ step: { items }, turnTo }: Props) =>
  items ? (
    <Section title="Items" tool={<Pager label="items" slice={items} onTurn={(from) => turnTo({ items: from })} />}>
      <ul class="items">
        {items.items.map(({ stepId, item, status, childRunId, error }) => (
          <li key={stepId}>
            <StatusIcon status={status} />
            {childRunId === undefined ? (
              <Name text={item} />
            ) : (
              <Link to={{ run: childRunId }} class="mono">
                <Name text={item} />
              </Link>
            )}
            {error && <span class="hint">{visible(error)}</span>}
          </li>
        ))}
      </ul>
    </Section>
  ) : null

const Evict = ({ view, step: { runId, stepId } }: Props) => {
  const open = () =>
    ask("evict", { run: runId, step: stepId }).then(
      (preview) => view.openDialog(Dialogs.evict(runId, stepId, preview)),
      toastError
    )
  const { lacks } = view.run
  return (
    <footer>
      <button class="danger" disabled={lacks !== undefined} onClick={open}>
        <Icon name="undo" />
        Evict
      </button>
      <span class="hint">{lacks === undefined ? "Run again from this step" : <Name text={lacks} />}</span>
    </footer>
  )
}

const StepBody = (props: Props) => {
  const { view, step } = props
  const { runId, stepId, waiting, printed } = step
  const announced = view.inRun === undefined && announcedWaits(view).some((wait) => wait.stepId === stepId)
  const [hasPrinted, setHasPrinted] = useState(false)
  const error = step.error && hasPrinted && step.status === "failed" ? withoutLastLines(step.error) : step.error
  const isAhead = step.status === "running" && !isPresent(view)
  return (
    <>
      <div class="panel-body">
        {waiting && !announced && <WaitNotice view={view} runId={runId} wait={waiting} />}
        <Facts
          facts={{
            "Step id": stepId,
            Kind: step.kind,
            Item: step.item,
            Children: step.fanOut && <FanOutTag progress={step.fanOut} />,
            Started: dateTime(step.time.from),
            Duration: duration(step.time.to - step.time.from),
            Skipped: step.skipped,
            "In run": view.inRun && <RunLink runId={runId} />,
            "Child run": step.childRunId && <RunLink runId={step.childRunId} />
          }}
        />
        <Items {...props} />
        {printed && (
          <Printed key={printed.position} runId={runId} attempt={printed} isAhead={isAhead} onText={setHasPrinted} />
        )}
        {step.feeds.map((name) => (
          <Feed key={name} step={step} name={name} isPast={!isPresent(view)} />
        ))}
        <Value title="Output" runId={runId} shown={step.output} />
        <Failure title={step.status === "failed" ? "Error" : "Latest error"} runId={runId} error={error} />
        <Value title="Prompt" runId={runId} shown={step.prompt} />
        <Value title="Payload" runId={runId} shown={step.payload} />
        {step.status !== "skipped" && <History {...props} />}
      </div>
      {isPresent(view) && !view.run.compensated && view.run.status !== "terminated" && <Evict {...props} />}
    </>
  )
}

/** Give it a key for each step, so that it never shows one step's details while it loads another's. */
export const StepPanel = (view: View) => {
  const [pages, setPages] = useState<Query>({})
  const { value: step, error } = useLive("step", {
    run: view.run.runId,
    at: view.at,
    step: view.step,
    in: view.inRun,
    ...pages
  })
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
      {step && <StepBody view={view} step={step} turnTo={(changed) => setPages({ ...pages, ...changed })} />}
      {step === null && <Empty title="Not started">The run has no such step at this point in its log.</Empty>}
      {step === undefined && error && <Empty title="The step cannot be read">{visible(error.message)}</Empty>}
    </aside>
  )
}

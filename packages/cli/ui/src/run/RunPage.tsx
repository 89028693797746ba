import { useState } from "preact/hooks"
import { useLive } from "../lib/live.ts"
import { number } from "../lib/format.ts"
import { adjust } from "../lib/route.ts"
import { Dialog, type DialogSpec } from "../parts/Dialog.tsx"
import { PageShell } from "../parts/PageShell.tsx"
import { Name, RunLink } from "../parts/Text.tsx"
import { EventList } from "./EventList.tsx"
import { GraphTab } from "./GraphTab.tsx"
import { Heading } from "./Heading.tsx"
import { Notices } from "./Notices.tsx"
import { EventPanel, RunPanel } from "./Panels.tsx"
import { Slider } from "./Slider.tsx"
import { StepPanel } from "./StepPanel.tsx"
import type { View } from "./View.ts"
import { Waterfall } from "./Waterfall.tsx"

const Body = (view: View) => {
  const { run, route, step } = view
  const tabs = [
    { id: undefined, label: "Steps", count: run.steps, Content: Waterfall },
    ...(run.hasGraph ? [{ id: "graph", label: "Graph", count: undefined, Content: GraphTab }] : []),
    { id: "events", label: "Events", count: run.latest, Content: EventList }
  ]
  const tab = tabs.find(({ id }) => id === route.get("tab")) ?? tabs[0]!
  const Panel = tab.id === "events" ? EventPanel : step === undefined ? RunPanel : StepPanel
  return (
    <main class="run">
      <Heading {...view} />
      <Slider {...view} />
      <div class="stage">
        <div class="stage-main">
          <Notices {...view} />
          <div class="card tabbed">
            <nav class="tabs" aria-label="Views">
              {tabs.map(({ id, label, count }) => (
                <button key={label} aria-pressed={id === tab.id} onClick={() => adjust({ tab: id })}>
                  {label}
                  {count !== undefined && <span class="tag">{number(count)}</span>}
                </button>
              ))}
            </nav>
            <tab.Content {...view} />
          </div>
        </div>
        <Panel key={JSON.stringify([view.inRun, step])} {...view} />
      </div>
    </main>
  )
}

export const RunPage = ({ runId, route }: { readonly runId: string; readonly route: URLSearchParams }) => {
  const typed = Number(route.get("at"))
  const at = Number.isSafeInteger(typed) && typed > 0 ? typed : undefined
  const { value: run, error } = useLive("run", { run: runId, at })
  const [spec, openDialog] = useState<DialogSpec | undefined>(undefined)
  const trail = (
    <>
      {run?.parentRunId !== undefined && <RunLink runId={run.parentRunId} />}
      <span class="mono" aria-current="page">
        <Name text={runId} />
      </span>
    </>
  )
  return (
    <PageShell
      title={run ? `${run.workflow} ${runId}` : runId}
      trail={trail}
      error={error}
      pinned={{ at: at ?? run?.event.position }}
    >
      {run && (
        <Body
          run={run}
          at={at}
          step={route.get("step") ?? undefined}
          inRun={route.get("in") ?? undefined}
          route={route}
          openDialog={openDialog}
        />
      )}
      {spec && <Dialog spec={spec} onClose={() => openDialog(undefined)} />}
    </PageShell>
  )
}

import { useLayoutEffect, useState } from "preact/hooks"
import type { RunStatus, RunSummary } from "../../../src/inspector/Protocol.ts"
import { useLive } from "../lib/live.ts"
import { ago, dateTime, duration, number } from "../lib/format.ts"
import { restorePlace } from "../lib/route.ts"
import { PageShell } from "../parts/PageShell.tsx"
import { StatusBadge } from "../parts/Status.tsx"
import { Empty, Link, Name } from "../parts/Text.tsx"
import { BulkActions } from "./BulkActions.tsx"
import { filterOf, Filters } from "./Filters.tsx"
import { Pages } from "./Pages.tsx"

const OPEN: ReadonlyArray<RunStatus> = ["pending", "running", "paused"]

const Row = ({ run }: { readonly run: RunSummary }) => (
  <tr>
    <td class="run-status">
      <StatusBadge status={run.isBlocked ? "blocked" : run.status} />
    </td>
    <td class="run-workflow">
      <Name text={run.workflow} />
      {run.parentRunId !== undefined && <span class="tag">child</span>}
      {(run.leaseUntil ?? Infinity) < Date.now() && <span class="tag bad">no owner</span>}
      {run.held && <span class="tag">held</span>}
    </td>
    <td class="run-id">
      <Link to={{ run: run.runId }} class="mono cover">
        <Name text={run.runId} />
      </Link>
    </td>
    <td class="figure wide-only">{number(run.position)}</td>
    <td class="figure wide-only">{OPEN.includes(run.status) ? "" : duration(run.updatedAt - run.createdAt)}</td>
    <td class="figure run-started" title={ago(run.createdAt)}>
      {dateTime(run.createdAt)}
    </td>
  </tr>
)

export const RunList = ({ route }: { readonly route: URLSearchParams }) => {
  const { query, isEmpty } = filterOf(route)
  const after = route.get("after") || undefined
  const { value: page, fresh, error } = useLive("runs", { ...query, after })
  useLayoutEffect(() => void (fresh && restorePlace()))
  const [workflows] = useState(new Set<string>())
  for (const run of page?.runs ?? []) workflows.add(run.workflow)

  return (
    <PageShell title="Runs" error={error}>
      <main class="list">
        <div class="heading">
          <h1>Runs</h1>
          {!isEmpty && <BulkActions filter={query} />}
        </div>
        <Filters route={route} workflows={workflows} />
        {page && (
          <div class="card">
            {page.runs.length > 0 ? (
              <table aria-label="Runs">
                <thead>
                  <tr>
                    <th class="run-status">Status</th>
                    <th>Workflow</th>
                    <th class="run-id">Run</th>
                    <th class="figure">Events</th>
                    <th class="figure">Duration</th>
                    <th class="figure run-started">Started</th>
                  </tr>
                </thead>
                <tbody>
                  {page.runs.map((run) => (
                    <Row key={run.runId} run={run} />
                  ))}
                </tbody>
              </table>
            ) : !isEmpty || after ? (
              <Empty title="No run matches">
                <Link to={{}}>Clear the filters</Link>
              </Empty>
            ) : (
              <Empty title="No runs yet">
                <p>
                  Start one with <code>runfold run FILE</code>, and it appears here.
                </p>
              </Empty>
            )}
          </div>
        )}
        {page?.searched && (
          <p class="hint">
            {number(page.searched)} runs were searched. Older goes on, and Whole name finds a workflow's runs at once.
          </p>
        )}
        <Pages route={route} next={fresh ? page?.next : undefined} />
      </main>
    </PageShell>
  )
}

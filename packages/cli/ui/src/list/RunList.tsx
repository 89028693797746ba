import { useLayoutEffect, useState } from "preact/hooks"
import type { RunStatus, RunSummary } from "../../../src/inspector/Protocol.ts"
import { useLive } from "../lib/live.ts"
import { ago, dateTime, duration, number } from "../lib/format.ts"
import { adjust, go, merge, type Query, restorePlace } from "../lib/route.ts"
import { PageShell } from "../parts/PageShell.tsx"
import { Icon } from "../parts/Icon.tsx"
import { StatusBadge } from "../parts/Status.tsx"
import { Empty, Link, Name } from "../parts/Text.tsx"

const OPEN: ReadonlyArray<RunStatus> = ["pending", "running", "paused"]
const STATUSES: ReadonlyArray<RunStatus> = [...OPEN, "completed", "failed", "cancelled", "terminated"]

const filterBy = (changes: Query) => adjust({ ...changes, after: undefined })

const Filters = ({
  route,
  workflows
}: {
  readonly route: URLSearchParams
  readonly workflows: ReadonlySet<string>
}) => {
  const field = (name: string, label: string) => ({
    "aria-label": label,
    placeholder: label,
    value: route.get(name) ?? "",
    onInput: (event: Event) => filterBy({ [name]: (event.target as HTMLInputElement).value })
  })
  const check = (name: string, label: string) => (
    <label class="check">
      <input
        type="checkbox"
        checked={route.has(name)}
        onChange={(event) => filterBy({ [name]: event.currentTarget.checked ? "1" : undefined })}
      />
      {label}
    </label>
  )
  return (
    <search class="filters">
      <div class="segments" role="group" aria-label="Status">
        {[undefined, ...STATUSES].map((status) => (
          <button
            key={status}
            aria-pressed={route.get("status") === (status ?? null)}
            onClick={() => filterBy({ status })}
          >
            {status ?? "all"}
          </button>
        ))}
      </div>
      <input type="search" {...field("id", "Run id starts with")} />
      <input type="search" list="workflows" {...field("workflow", "Workflow name")} />
      <datalist id="workflows">
        {[...workflows].map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {route.has("workflow") && check("whole", "Whole name")}
      {check("children", "Child runs")}
    </search>
  )
}

const Row = ({ run }: { readonly run: RunSummary }) => (
  <tr>
    <td class="run-status">
      <StatusBadge status={run.status} />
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

/** The store pages in one direction, so the way back is remembered, also while the reader looks at a run. */
const newer = new Map<string | undefined, string | undefined>()

export const RunList = ({ route }: { readonly route: URLSearchParams }) => {
  const typed = (name: string) => route.get(name)?.trim() || undefined
  const name = { [route.has("whole") ? "workflow" : "part"]: typed("workflow") }
  const filter = { status: typed("status"), id: typed("id"), ...name }
  const after = typed("after")
  // Whoever types an id wants that run, wherever it is in its tree.
  const top = route.has("children") || filter.id !== undefined ? undefined : "1"
  const { value: page, fresh, error } = useLive("runs", { ...filter, top, after })
  useLayoutEffect(() => void (fresh && restorePlace()))
  if (fresh && page?.next) newer.set(page.next, after)
  const [workflows] = useState(new Set<string>())
  for (const run of page?.runs ?? []) workflows.add(run.workflow)
  const turnTo = (after: string | undefined) => go(merge({ after }, route))

  return (
    <PageShell title="Runs" error={error}>
      <main class="list">
        <h1>Runs</h1>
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
            ) : Object.values(filter).some(Boolean) || after ? (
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
        {(after ?? page?.next) && (
          <nav class="pager" aria-label="Pages">
            <button disabled={!after} onClick={() => turnTo(newer.get(after))}>
              <Icon name="left" />
              {after && !newer.has(after) ? "Newest" : "Newer"}
            </button>
            <button disabled={!page?.next} onClick={() => turnTo(page?.next)}>
              Older
              <Icon name="right" />
            </button>
          </nav>
        )}
      </main>
    </PageShell>
  )
}

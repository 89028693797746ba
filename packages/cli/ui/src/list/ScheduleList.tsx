import { useLayoutEffect } from "preact/hooks"
import type { Schedule } from "../../../src/inspector/Protocol.ts"
import { dateTime } from "../lib/format.ts"
import { useLive } from "../lib/live.ts"
import { restorePlace } from "../lib/route.ts"
import { PageShell } from "../parts/PageShell.tsx"
import { StatusBadge } from "../parts/Status.tsx"
import { Empty, Link, Name } from "../parts/Text.tsx"
import { SearchField } from "./Filters.tsx"
import { Pages } from "./Pages.tsx"

/** A worker that is up takes a tick well within this. */
const OVERDUE_MS = 10_000

export const whenOf = ({ cron, timeZone }: Schedule): string => `${cron} (${timeZone})`

export const NextTick = ({ schedule: { nextTickAt } }: { readonly schedule: Schedule }) =>
  nextTickAt === undefined ? (
    <StatusBadge status="paused" />
  ) : (
    <>
      {dateTime(nextTickAt)} {nextTickAt < Date.now() - OVERDUE_MS && <span class="tag bad">awaits a worker</span>}
    </>
  )

const Row = ({ schedule }: { readonly schedule: Schedule }) => (
  <tr>
    <td>
      <Link to={{ schedule: schedule.name }} class="cover">
        <Name text={schedule.name} />
      </Link>
    </td>
    <td>
      <Name text={schedule.workflow} />
    </td>
    <td class="mono">
      <Name text={whenOf(schedule)} />
    </td>
    <td>
      <NextTick schedule={schedule} />
    </td>
    <td class="wide-only">{schedule.lastTick && `${dateTime(schedule.lastTick.at)} ${schedule.lastTick.outcome}`}</td>
  </tr>
)

export const ScheduleList = ({ route }: { readonly route: URLSearchParams }) => {
  const name = route.get("name")?.trim()
  const { value: page, fresh, error } = useLive("schedules", { name, after: route.get("after") ?? undefined })
  useLayoutEffect(() => void (fresh && restorePlace()))
  return (
    <PageShell title="Schedules" section="Schedules" error={error}>
      <main class="list">
        <h1>Schedules</h1>
        <search class="filters">
          <SearchField route={route} name="name" label="Name starts with" />
        </search>
        {page && (
          <div class="card">
            {page.schedules.length > 0 ? (
              <table class="stacked" aria-label="Schedules">
                <thead>
                  <tr>
                    {["Schedule", "Workflow", "When", "Next", "Last"].map((title) => (
                      <th key={title}>{title}</th>
                    ))}
                  </tr>
                </thead>
                <tbody>
                  {page.schedules.map((schedule) => (
                    <Row key={schedule.name} schedule={schedule} />
                  ))}
                </tbody>
              </table>
            ) : (
              <Empty title={name ? "No schedule matches" : "No stored schedules"}>
                <p>
                  Make one with <code>runfold schedules set</code>. Those in a worker's own code are not listed.
                </p>
              </Empty>
            )}
          </div>
        )}
        <Pages route={route} next={fresh ? page?.next : undefined} />
      </main>
    </PageShell>
  )
}

import { useLayoutEffect } from "preact/hooks"
import type { Quota } from "../../../src/inspector/Protocol.ts"
import { dateTime, duration, number } from "../lib/format.ts"
import { useLive } from "../lib/live.ts"
import { restorePlace } from "../lib/route.ts"
import { PageShell } from "../parts/PageShell.tsx"
import { Empty, Link, Name } from "../parts/Text.tsx"
import { Section } from "../parts/Values.tsx"
import { SearchField } from "./Filters.tsx"
import { Pages } from "./Pages.tsx"

interface PermitsProps {
  readonly title: string
  readonly permits: Quota["holders"]
  readonly total: number
}

const Permits = ({ title, permits, total }: PermitsProps) => (
  <Section title={title}>
    <ol class="permits">
      {permits.map(({ runId, stepId, since }, index) => (
        <li key={index}>
          <Link to={{ run: runId, step: stepId }} class="mono">
            <Name text={stepId === undefined ? runId : `${runId} › ${stepId}`} />
          </Link>
          <span class="figure">since {dateTime(since)}</span>
        </li>
      ))}
    </ol>
    {total > permits.length && <p class="hint">{number(total)} in all</p>}
    {total === 0 && <p class="hint">None</p>}
  </Section>
)

const Card = ({
  quota: { name, key, max, perMs, inUse, queued, holders, holdersTotal, waiters }
}: {
  readonly quota: Quota
}) => (
  <article class="card details">
    <h2>
      <Name text={key === undefined ? name : `${name} for ${key}`} />
      <span class="tag">
        {number(inUse)} of {number(max)} {perMs === undefined ? "in use" : `per ${duration(perMs)}`}
      </span>
    </h2>
    <div class="columns">
      <Permits title="Holders" permits={holders} total={holdersTotal} />
      <Permits title="Queue" permits={waiters} total={queued} />
    </div>
  </article>
)

export const QuotaList = ({ route }: { readonly route: URLSearchParams }) => {
  const name = route.get("name")?.trim() || undefined
  const key = name && (route.get("key") ?? undefined)
  const { value: page, fresh, error } = useLive("quotas", { name, key, after: route.get("after") ?? undefined })
  useLayoutEffect(() => void (fresh && restorePlace()))
  return (
    <PageShell title="Quotas" section="Quotas" error={error}>
      <main class="list">
        <h1>Quotas</h1>
        <search class="filters">
          <SearchField route={route} name="name" label="Whole name" />
          {name && <SearchField route={route} name="key" label="Key" />}
        </search>
        {page?.quotas.map((quota, index) => (
          <Card key={index} quota={quota} />
        ))}
        {page?.quotas.length === 0 && (
          <div class="card">
            <Empty title={name ? "No quota in use matches" : "No quota is in use"}>
              A quota is listed while something holds it or waits for it.
            </Empty>
          </div>
        )}
        <Pages route={route} next={fresh ? page?.next : undefined} />
      </main>
    </PageShell>
  )
}

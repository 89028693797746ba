import { render } from "preact"
import { offerToken } from "./lib/api.ts"
import { adjust, hrefOf, merge, useRoute } from "./lib/route.ts"
import { QuotaList } from "./list/QuotaList.tsx"
import { RunList } from "./list/RunList.tsx"
import { ScheduleList } from "./list/ScheduleList.tsx"
import { SchedulePage } from "./list/SchedulePage.tsx"
import { noteRefusedToken } from "./parts/PageShell.tsx"
import { Toasts } from "./parts/Toasts.tsx"
import { RunPage } from "./run/RunPage.tsx"
import "./styles/index.css"

const Page = () => {
  const route = useRoute()
  const [runId, schedule, view] = [route.get("run"), route.get("schedule"), route.get("view")]
  if (runId !== null) return <RunPage key={runId} runId={runId} route={route} />
  if (schedule !== null) return <SchedulePage key={schedule} name={schedule} />
  if (view === "quotas") return <QuotaList route={route} />
  return view === "schedules" ? <ScheduleList route={route} /> : <RunList route={route} />
}

// The token leaves the address at once, so that no link or screenshot gives it away.
const address = new URLSearchParams(location.search)
const token = address.get("token")
if (token !== null) {
  adjust({ token: undefined })
  history.replaceState(null, "", hrefOf(merge({ token: undefined }, address)))
  noteRefusedToken(await offerToken(token))
}

render(
  <>
    <Page />
    <Toasts />
  </>,
  document.getElementById("app")!
)

import { render } from "preact"
import { offerToken } from "./lib/api.ts"
import { adjust, hrefOf, merge, useRoute } from "./lib/route.ts"
import { RunList } from "./list/RunList.tsx"
import { noteRefusedToken } from "./parts/PageShell.tsx"
import { Toasts } from "./parts/Toasts.tsx"
import { RunPage } from "./run/RunPage.tsx"
import "./styles/index.css"

const App = () => {
  const route = useRoute()
  const runId = route.get("run")
  return (
    <>
      {runId === null ? <RunList route={route} /> : <RunPage key={runId} runId={runId} route={route} />}
      <Toasts />
    </>
  )
}

// The token leaves the address at once, so that no link or screenshot gives it away.
const address = new URLSearchParams(location.search)
const token = address.get("token")
if (token !== null) {
  adjust({ token: undefined })
  history.replaceState(null, "", hrefOf(merge({ token: undefined }, address)))
  noteRefusedToken(await offerToken(token))
}

render(<App />, document.getElementById("app")!)

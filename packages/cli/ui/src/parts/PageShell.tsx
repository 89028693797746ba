import type { ComponentChildren } from "preact"
import { useEffect } from "preact/hooks"
import { type ApiError, keepToken } from "../lib/api.ts"
import { visible } from "../lib/format.ts"
import { currentLink } from "../lib/route.ts"
import { Icon } from "./Icon.tsx"
import { Empty, Link } from "./Text.tsx"
import { toastError, toast } from "./Toasts.tsx"

const copyLink = () =>
  navigator.clipboard.writeText(currentLink()).then(() => toast("Copied a link to this view"), toastError)

/** Takes the printed address or the token alone, and stays on the view that was linked to. */
const TokenForm = () => {
  const submit = (event: SubmitEvent) => {
    event.preventDefault()
    const typed = new FormData(event.target as HTMLFormElement).get("token") as string
    keepToken(typed.trim().replace(/^.*token=/, ""))
  }
  return (
    <Empty title="This page needs its token">
      <p>
        Open the address that <code>runfold ui</code> printed, or paste it here. The token changes at each start.
      </p>
      <form class="token" onSubmit={submit}>
        <input name="token" aria-label="Address or token" placeholder="Address or token" autocomplete="off" required />
        <button class="primary">Continue</button>
      </form>
    </Empty>
  )
}

interface Props {
  readonly title: string
  readonly trail?: ComponentChildren
  readonly error: ApiError | undefined
  readonly children: ComponentChildren
}

/** What every page has around it. When the server cannot answer, the last answer stays in view under a warning. */
export const PageShell = ({ title, trail, error, children }: Props) => {
  useEffect(() => void (document.title = `${visible(title)} · Runfold`), [title])
  return (
    <>
      <header class="bar">
        <nav aria-label="Breadcrumb">
          <Link to={{}} class="brand">
            <img src="/icon.svg" alt="" />
            <span>Runfold</span>
          </Link>
          <Link to={{}}>Runs</Link>
          {trail}
        </nav>
        <button class="quiet" aria-label="Copy link" onClick={copyLink}>
          <Icon name="link" />
          <span class="wide-only">Copy link</span>
        </button>
      </header>
      {error?.status === 401 ? (
        <TokenForm />
      ) : error?.status === 404 ? (
        <Empty title="Not found">{visible(error.message)}</Empty>
      ) : (
        <>
          {error && (
            <p class="outage bad" role="alert">
              <Icon name="alert" />
              {visible(error.message)}
            </p>
          )}
          {children}
        </>
      )}
    </>
  )
}

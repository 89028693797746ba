import type { ComponentChildren } from "preact"
import { useEffect, useState } from "preact/hooks"
import { type ApiError, offerToken } from "../lib/api.ts"
import { visible } from "../lib/format.ts"
import { useTrouble } from "../lib/live.ts"
import { currentLink, type Query } from "../lib/route.ts"
import { Icon } from "./Icon.tsx"
import { Empty, Link } from "./Text.tsx"
import { toastError, toast } from "./Toasts.tsx"

let refusalOfAddress: string | undefined

/** Why the token in the page's address was not taken. It is said only if the browser has no better one. */
export const noteRefusedToken = (why: string | undefined): void => void (refusalOfAddress = why)

const copyLink = (pinned: Query) =>
  navigator.clipboard.writeText(currentLink(pinned)).then(() => toast("Copied a link to this view"), toastError)

/** Takes the printed address or the token alone, and stays on the view that was linked to. */
const TokenForm = () => {
  const [refusal, setRefusal] = useState(refusalOfAddress)
  const submit = async (event: SubmitEvent) => {
    event.preventDefault()
    const typed = new FormData(event.target as HTMLFormElement).get("token") as string
    setRefusal(await offerToken(typed.trim().replace(/^.*token=|&.*/g, "")))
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
      {refusal && (
        <p class="failure bad" role="alert">
          {refusal}
        </p>
      )}
    </Empty>
  )
}

const SECTIONS = { Runs: {}, Schedules: { view: "schedules" }, Quotas: { view: "quotas" } }

interface Props {
  readonly title: string
  readonly section?: keyof typeof SECTIONS
  readonly trail?: ComponentChildren
  readonly error: ApiError | undefined
  /** What a link must add to the address, so that it shows the same later. */
  readonly pinned?: Query
  readonly children: ComponentChildren
}

/** What every page has around it. When the server cannot answer, the last answer stays in view under a warning. */
export const PageShell = ({ title, section = "Runs", trail, error, pinned = {}, children }: Props) => {
  const trouble = useTrouble() ?? error
  useEffect(() => void (document.title = `${visible(title)} · Runfold`), [title])
  return (
    <>
      <header class="bar">
        <nav aria-label="Breadcrumb">
          <Link to={{}} class="brand">
            <img src="/icon.svg" alt="" />
            <span>Runfold</span>
          </Link>
          <Link to={SECTIONS[section]}>{section}</Link>
          {trail}
        </nav>
        <div class={trail ? "sections wide-only" : "sections"}>
          {Object.entries(SECTIONS).map(
            ([name, to]) =>
              name !== section && (
                <Link key={name} to={to}>
                  {name}
                </Link>
              )
          )}
        </div>
        <button class="quiet" aria-label="Copy link" onClick={() => copyLink(pinned)}>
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
          {trouble && (
            <p class="outage bad" role="alert">
              <Icon name="alert" />
              {visible(trouble.message)}
            </p>
          )}
          {children}
        </>
      )}
    </>
  )
}

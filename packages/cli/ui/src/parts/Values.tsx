import type { ComponentChildren } from "preact"
import type { ValueText, ErrorText } from "../../../src/inspector/Protocol.ts"
import { downloadEvent } from "../lib/api.ts"
import { visible } from "../lib/format.ts"
import { Icon } from "./Icon.tsx"
import { toastError } from "./Toasts.tsx"

/** A quoted string or a literal in JavaScript notation. */
const TOKEN =
  /('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`(?:[^`\\\n]|\\.)*`|(?<![\w$])(?:-?\d[\w.:+-]*|true|false|null|undefined)(?![\w$:]))/

/** Colouring more would add thousands of elements. */
const MAX_COLOURED = 4000

const highlight = (text: string) =>
  text.length > MAX_COLOURED
    ? text
    : text
        .split(TOKEN)
        .map((part, index) =>
          index % 2 ? <span class={/^['"`]/.test(part) ? "string" : "literal"}>{part}</span> : part
        )

export const Section = (props: {
  readonly title: string
  readonly tag?: string | undefined
  readonly tool?: ComponentChildren
  readonly children: ComponentChildren
}) => (
  <section aria-label={props.title}>
    <h3>
      <bdi>{visible(props.title)}</bdi>
      {props.tag && <span class="tag">{props.tag}</span>}
      {props.tool}
    </h3>
    {props.children}
  </section>
)

export const Value = ({
  title,
  runId,
  shown
}: {
  readonly title: string
  readonly runId: string
  readonly shown: ValueText | undefined
}) => {
  if (shown === undefined) return null
  const download = (
    <button
      class="quiet"
      title="Download the whole event as JSON"
      aria-label={`Download ${title.toLowerCase()}`}
      onClick={() => downloadEvent(runId, shown.position).catch(toastError)}
    >
      <Icon name="download" />
    </button>
  )
  return (
    <Section title={title} tag={shown.plain ? "text" : undefined} tool={download}>
      <pre class={shown.plain ? undefined : "notation"}>
        {shown.plain ? visible(shown.text) : highlight(visible(shown.text))}
      </pre>
      {shown.cut && <p class="hint">This is only the start. Download the event for all of it.</p>}
    </Section>
  )
}

export const Failure = ({
  title,
  runId,
  error
}: {
  readonly title: string
  readonly runId: string
  readonly error: ErrorText | undefined
}) =>
  error ? (
    <>
      <Section title={title}>
        <div class="failure bad">
          <strong>{visible(error.name)}</strong>
          <p>{visible(error.message)}</p>
          {error.causes.map((cause, index) => (
            <p key={index}>Caused by {visible(cause)}</p>
          ))}
        </div>
        {error.stack && (
          <details>
            <summary>Stack</summary>
            <pre class="stack">{visible(error.stack)}</pre>
          </details>
        )}
      </Section>
      <Value title="Error data" runId={runId} shown={error.data} />
    </>
  ) : null

/** Facts with no value are left out. */
export const Facts = ({ facts }: { readonly facts: Readonly<Record<string, ComponentChildren>> }) => (
  <dl class="facts">
    {Object.entries(facts).map(
      ([name, value]) =>
        value !== undefined &&
        value !== false && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{typeof value === "string" ? visible(value) : value}</dd>
          </div>
        )
    )}
  </dl>
)

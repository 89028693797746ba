import { adjust, type Query } from "../lib/route.ts"
import { Icon } from "../parts/Icon.tsx"
import { Name } from "../parts/Text.tsx"

const STATUSES = ["pending", "running", "paused", "blocked", "completed", "failed", "cancelled", "terminated"]

interface Props {
  readonly route: URLSearchParams
}

const filterBy = (changes: Query) => adjust({ ...changes, after: undefined })

export const SearchField = ({ route, name, label, list }: Props & { name: string; label: string; list?: string }) => (
  <input
    type="search"
    aria-label={label}
    placeholder={label}
    list={list}
    value={route.get(name) ?? ""}
    onInput={(event) => filterBy({ [name]: event.currentTarget.value })}
  />
)

const Check = ({ route, name, label }: Props & { name: string; label: string }) => (
  <label class="check">
    <input
      type="checkbox"
      checked={route.has(name)}
      onChange={(event) => filterBy({ [name]: event.currentTarget.checked ? "1" : undefined })}
    />
    {label}
  </label>
)

/** Typed in the reader's time zone, and kept as an instant, so that a link means the same everywhere. */
const TimeField = ({ route, name, label }: Props & { name: string; label: string }) => {
  const time = new Date(Number(route.get(name) ?? NaN))
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? ""
  return (
    <label class="check">
      {label}
      <input
        type="datetime-local"
        ref={(input) => void (input && input !== document.activeElement && (input.value = local))}
        onChange={(event) => filterBy({ [name]: Math.max(0, Date.parse(event.currentTarget.value)) || undefined })}
      />
    </label>
  )
}

const LabelFields = ({ route }: Props) => {
  const labels = route.getAll("label")
  const add = (event: SubmitEvent) => {
    event.preventDefault()
    const form = event.target as HTMLFormElement
    const pair = (new FormData(form).get("label") as string).trim().replace(/\s*=\s*/, "=")
    const key = pair.slice(0, pair.indexOf("=") + 1)
    filterBy({ label: [...labels.filter((other) => !other.startsWith(key)), pair] })
    form.reset()
  }
  return (
    <form class="label-fields" onSubmit={add}>
      {labels.map((pair) => (
        <button
          key={pair}
          type="button"
          title="Remove"
          onClick={() => filterBy({ label: labels.filter((other) => other !== pair) })}
        >
          <Name text={pair} />
          <Icon name="cross" />
        </button>
      ))}
      <input
        name="label"
        aria-label="Label"
        placeholder="Label, as key=value ↵"
        title="As key=value, such as customer=acme"
        pattern="\s*[^=\s][^=]*=\s*\S.*"
        autocomplete="off"
        required
      />
    </form>
  )
}

/** The filter as the server takes it. `part` is a part of a workflow's name. */
export const filterOf = (route: URLSearchParams) => {
  const typed = (name: string) => route.get(name)?.trim() || undefined
  const [status, id, name] = [typed("status"), typed("id"), typed("workflow")]
  const label = route.has("label") ? route.getAll("label") : undefined
  const [workflow, part] = route.has("whole") ? [name] : [undefined, name]
  const chosen = { status, id, workflow, part, label, from: typed("from"), before: typed("before") }
  // Whoever asks for an id, a label or a block wants that run, wherever it is in its tree.
  const top = route.has("children") || id || label || status === "blocked" ? undefined : "1"
  return { query: { ...chosen, top }, isEmpty: !Object.values(chosen).some(Boolean) }
}

export const Filters = ({ route, workflows }: Props & { readonly workflows: ReadonlySet<string> }) => (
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
    <SearchField route={route} name="id" label="Run id starts with" />
    <SearchField route={route} name="workflow" label="Workflow name" list="workflows" />
    <datalist id="workflows">
      {[...workflows].map((name) => (
        <option key={name} value={name} />
      ))}
    </datalist>
    {route.has("workflow") && <Check route={route} name="whole" label="Whole name" />}
    <div class="filters more">
      <LabelFields route={route} />
      <TimeField route={route} name="from" label="Started from" />
      <TimeField route={route} name="before" label="Before" />
      <Check route={route} name="children" label="Child runs" />
    </div>
  </search>
)

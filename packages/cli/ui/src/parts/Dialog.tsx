import { useLayoutEffect, useRef, useState } from "preact/hooks"
import type { Action } from "../../../src/inspector/Protocol.ts"
import { act, type ApiError } from "../lib/api.ts"
import { visible } from "../lib/format.ts"
import { go, merge } from "../lib/route.ts"
import { toastError, toastResult } from "./Toasts.tsx"

export interface Field {
  readonly name: string
  readonly label: string
  readonly value?: string | undefined
  readonly placeholder?: string
  readonly required?: boolean
  readonly readOnly?: boolean
  readonly long?: boolean
  /** Its value is `on` if it is ticked. */
  readonly checkbox?: boolean
}

export interface DialogSpec {
  readonly title: string
  readonly text: string
  readonly confirm: string
  readonly destructive?: boolean
  readonly fields: ReadonlyArray<Field>
  readonly action: (typed: (name: string) => string) => Action
  readonly onRefused?: (error: ApiError) => void
}

/** A refusal is shown in the dialog, which keeps what was typed. */
export const Dialog = ({ spec, onClose }: { readonly spec: DialogSpec; readonly onClose: () => void }) => {
  const dialog = useRef<HTMLDialogElement>(null)
  const [busy, setBusy] = useState(false)
  const [refusal, setRefusal] = useState("")
  useLayoutEffect(() => dialog.current!.showModal(), [])

  const submit = async (event: SubmitEvent) => {
    event.preventDefault()
    const form = new FormData(event.target as HTMLFormElement)
    setBusy(true)
    try {
      const result = await act(spec.action((name) => form.get(name) as string))
      dialog.current?.close()
      toastResult(result)
      if (result.runId !== undefined) go(merge({ run: result.runId }))
    } catch (error) {
      spec.onRefused?.(error as ApiError)
      if (dialog.current === null) return toastError(error as Error)
      setRefusal((error as Error).message)
      setBusy(false)
    }
  }

  const firstBlank = spec.fields.find(({ value, name, long }) => long || (value === undefined && name !== "key"))
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="question">
      <form onSubmit={submit}>
        <h2 id="question">{visible(spec.title)}</h2>
        <p>{visible(spec.text)}</p>
        {spec.fields.map((field) => {
          const { name, label, value, placeholder, required, readOnly, long, checkbox } = field
          if (checkbox) {
            return (
              <label key={name} class="check">
                <input type="checkbox" name={name} />
                {label}
              </label>
            )
          }
          const props = {
            name,
            placeholder,
            required,
            readOnly,
            defaultValue: value,
            autofocus: field === firstBlank,
            spellcheck: false
          }
          return (
            <label key={name}>
              {label}
              {long ? <textarea rows={4} {...props} /> : <input autocomplete="off" {...props} />}
            </label>
          )
        })}
        {refusal && (
          <p class="failure bad" role="alert">
            {visible(refusal)}
          </p>
        )}
        <div class="actions">
          <button type="button" onClick={() => dialog.current!.close()}>
            Go back
          </button>
          <button class={spec.destructive ? "primary bad" : "primary"} disabled={busy}>
            {visible(spec.confirm)}
          </button>
        </div>
      </form>
    </dialog>
  )
}

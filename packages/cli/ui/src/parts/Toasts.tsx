import { useEffect, useState } from "preact/hooks"
import { visible } from "../lib/format.ts"
import { Icon } from "./Icon.tsx"

interface Toast {
  readonly text: string
  readonly failed: boolean
}

const SHOWN_MS = 6000

let present: ((toast: Toast) => void) | undefined

export const toast = (text: string): void => present?.({ text, failed: false })
export const toastError = (error: Error): void => present?.({ text: error.message, failed: true })

/** An error stays until it is dismissed. */
export const Toasts = () => {
  const [toast, setToast] = useState<Toast | undefined>(undefined)
  present = setToast
  useEffect(() => {
    const timer = toast?.failed === false ? setTimeout(() => setToast(undefined), SHOWN_MS) : undefined
    return () => clearTimeout(timer)
  }, [toast])
  return (
    <div class="toasts" role="status">
      {toast && (
        <div class={`toast ${toast.failed ? "bad" : "good"}`}>
          <Icon name={toast.failed ? "alert" : "check"} />
          <span>{visible(toast.text)}</span>
          <button class="quiet" aria-label="Dismiss" onClick={() => setToast(undefined)}>
            <Icon name="cross" />
          </button>
        </div>
      )}
    </div>
  )
}

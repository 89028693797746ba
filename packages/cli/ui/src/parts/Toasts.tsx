import { useEffect, useState } from "preact/hooks"
import type { ActionResult } from "../../../src/inspector/Protocol.ts"
import { visible } from "../lib/format.ts"
import { Icon } from "./Icon.tsx"

const ICONS = { good: "check", wait: "clock", bad: "alert" } as const

interface Toast {
  readonly text: string
  readonly tone: keyof typeof ICONS
}

const SHOWN_MS = 6000

let present: ((toast: Toast) => void) | undefined

export const toast = (text: string): void => present?.({ text, tone: "good" })
export const toastError = (error: Error): void => present?.({ text: error.message, tone: "bad" })
export const toastResult = ({ message, pending }: ActionResult): void =>
  present?.({ text: message, tone: pending ? "wait" : "good" })

/** Only a success goes by itself. */
export const Toasts = () => {
  const [toast, setToast] = useState<Toast | undefined>(undefined)
  present = setToast
  useEffect(() => {
    const timer = toast?.tone === "good" ? setTimeout(() => setToast(undefined), SHOWN_MS) : undefined
    return () => clearTimeout(timer)
  }, [toast])
  return (
    <div class="toasts" role="status">
      {toast && (
        <div class={`toast ${toast.tone}`}>
          <Icon name={ICONS[toast.tone]} />
          <span>{visible(toast.text)}</span>
          <button class="quiet" aria-label="Dismiss" onClick={() => setToast(undefined)}>
            <Icon name="cross" />
          </button>
        </div>
      )}
    </div>
  )
}

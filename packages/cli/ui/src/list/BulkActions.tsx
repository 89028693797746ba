import { useState } from "preact/hooks"
import type { Answers } from "../../../src/inspector/Protocol.ts"
import { ask } from "../lib/api.ts"
import { number } from "../lib/format.ts"
import type { Query } from "../lib/route.ts"
import { Dialog, type DialogSpec } from "../parts/Dialog.tsx"
import { toastError, toastResult } from "../parts/Toasts.tsx"

const EFFECTS = {
  Resume: "They are handed to the workers, and their failed steps run again.",
  Cancel: "Their running steps are interrupted, their child runs are cancelled, and workers run their compensations.",
  Terminate: "They end at once, with their child runs, and cannot be resumed. Nothing is undone."
}

type Verb = keyof typeof EFFECTS

const some = (first: ReadonlyArray<string>, total: number): string =>
  [...first, ...(total > first.length ? [`and ${number(total - first.length)} more`] : [])].join("\n")

const dialogFor = (verb: Verb, { plan, total, runIds, refused, refusedTotal }: Answers["bulk"]): DialogSpec => {
  const what = `${verb} ${number(total)} ${total === 1 ? "run" : "runs"}`
  const leftOut = refusedTotal > 0 ? [`Left as they are:\n${some(refused, refusedTotal)}`] : []
  return {
    title: `${what}?`,
    text: [EFFECTS[verb], some(runIds, total), ...leftOut].join("\n\n"),
    confirm: what,
    destructive: verb !== "Resume",
    fields: verb === "Resume" ? [] : [{ name: "reason", label: "Reason", placeholder: "None" }],
    action: (typed) => ({ _tag: "Bulk", plan, reason: typed("reason") ?? "" })
  }
}

/** They act on every page of the filter, and only on the runs that the dialog has counted. */
export const BulkActions = ({ filter }: { readonly filter: Query }) => {
  const [spec, setSpec] = useState<DialogSpec | undefined>(undefined)
  const [counting, setCounting] = useState(false)
  const open = (verb: Verb) => {
    setCounting(true)
    ask("bulk", { ...filter, action: verb.toLowerCase() })
      .then((plan) => {
        if (plan.total > 0) return setSpec(dialogFor(verb, plan))
        toastResult({ message: `There is no run to ${verb.toLowerCase()}. ${plan.refused[0] ?? ""}`, pending: true })
      }, toastError)
      .finally(() => setCounting(false))
  }
  const isPartial = filter["part"] !== undefined
  return (
    <div class="actions" role="group" aria-label="All that match">
      {isPartial && <span class="hint check">Tick Whole name to act on all that match</span>}
      {(Object.keys(EFFECTS) as Array<Verb>).map((verb) => (
        <button
          key={verb}
          class={verb === "Resume" ? undefined : "danger"}
          disabled={counting || isPartial}
          onClick={() => open(verb)}
        >
          {verb} all
        </button>
      ))}
      {spec && <Dialog spec={spec} onClose={() => setSpec(undefined)} />}
    </div>
  )
}

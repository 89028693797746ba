import type { EventOf, RunState } from "@runfold/core"

/** The signal that a wait will take in the run's next turn. Another would be left for the wait after it. */
export const unreadSignalFor = (
  { inbox }: RunState,
  wait: { readonly signal: string; readonly key?: string | undefined }
): EventOf<"SignalReceived"> | undefined => {
  for (const signals of inbox.values()) {
    const [first] = signals.values()
    if (first?.signal === wait.signal && first.key === wait.key) return first
  }
  return undefined
}

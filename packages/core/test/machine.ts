/** A turn's machine with no store and no clock: the test gives the facts, and reads the commands. */
import { defaultLimits } from "../src/kernel/Limits.ts"
import { fold } from "../src/kernel/log/Fold.ts"
import { FoldedLog } from "../src/kernel/log/FoldedLog.ts"
import { Turn } from "../src/kernel/turn/Turn.ts"

export const LEASE_MS = 30_000

const CREATED = { _tag: "RunCreated", runId: "r", workflow: "w", version: "1", runner: "effect", input: null, rules: 2 }

export const turnStarted = (id, takeover = false) => ({ _tag: "TurnStarted", id, owner: { id }, takeover })

export const recorded = (_tag, stepId, more) => ({ _tag, stepId, kind: "step", nodeId: stepId, attempt: 1, ...more })

export const request = (stepId, more) => ({
  _tag: "Requested",
  request: { kind: "step", stepId, nodeId: stepId, ...more }
})

export const WAITS = { _tag: "CodeWaits", waits: true }
export const APPENDED = { _tag: "Appended" }

export const bodyEnded = (stepId, result = { _tag: "Completed", output: stepId }, isInterrupted = false) => ({
  _tag: "BodyEnded",
  stepId,
  result,
  isInterrupted
})

export const codeEnded = (outcome) => ({ _tag: "CodeEnded", outcome })

export const eventsIn = ({ records }) => records.map((record) => JSON.parse(record))

const words = (...parts) => parts.filter((part) => part !== undefined && part !== false && part !== "").join(" ")

const describeAppend = (append) =>
  eventsIn(append)
    .map(({ _tag, stepId, reason }) => words(_tag, stepId, reason))
    .join(", ") || "(lease)"

const describe = (message) => {
  const { _tag, request, delivery, link, delayMs } = message
  if (_tag === "Append") return words(_tag, describeAppend(request), delayMs > 0 && `after ${delayMs} ms`)
  if (_tag === "ReadTail") return words(_tag, request.close && "closing the header")
  if (_tag === "TailRead") return words(_tag, message.page.entries.map(({ event }) => event._tag).join(", "))
  const subject = message.stepId ?? request?.stepId ?? delivery?.stepId ?? link?.stepId
  return words(
    _tag,
    subject,
    message.timer,
    message.ms,
    message.why,
    message.onlyWait?.toString(),
    message.outcome?._tag
  )
}

/** `history` is what the log holds between `RunCreated` and this turn's start. */
export const makeMachine = ({ history = [], now = 0, ...settings } = {}) => {
  const events = [CREATED, ...history, turnStarted("t", settings.afterTakeover)]
  const state = fold(events.map((event, index) => ({ at: 0, turn: 1, ...event, position: index + 1 })))
  const header = {
    streamId: "run/r",
    incarnation: "i",
    version: state.position,
    open: true,
    leaseUntil: now + LEASE_MS
  }
  const log = new FoldedLog(state, header)
  const turn = new Turn(log, { turnId: "t", limits: defaultLimits, leaseMs: LEASE_MS, keyIds: [], ...settings })
  const lines = []
  const machine = {
    log,
    turn,
    now,
    /** The last command of each kind. */
    last: {},
    /** Gives facts that arrive together. */
    give: (...inputs) => {
      const commands = turn.handle(inputs, machine.now)
      for (const command of commands) machine.last[command._tag] = command
      lines.push(
        words(inputs.map(describe).join(" + "), commands.length > 0 && `-> ${commands.map(describe).join("; ")}`)
      )
      return commands
    },
    /** The tail of the log, as a read would find it. A text is a record of the turn's own. */
    tail: (...found) => {
      const entries = found.map((item, index) => {
        const record = typeof item === "string" ? item : JSON.stringify({ at: machine.now, turn: 1, ...item })
        return { record, event: { ...JSON.parse(record), position: state.position + index + 1 } }
      })
      return { _tag: "TailRead", page: { header: { ...log.header, version: state.position + found.length }, entries } }
    },
    /** Each line has facts, and then the commands that they led to. */
    transcript: () => `\n${lines.splice(0).join("\n")}\n`
  }
  machine.give({ _tag: "Tick" })
  return machine
}

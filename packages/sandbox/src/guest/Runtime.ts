/**
 * The entry of the code inside a VM, which gives `step` its environment there. It is evaluated once a thread, and every
 * turn starts from a copy of that VM. This folder is bundled with `@runfold/step/code`, and imports only types from elsewhere.
 */
import {
  type Command,
  type CommandOf,
  DirectCalls,
  type Environment,
  makeOperation,
  makeStep,
  type Message,
  PendingSteps,
  rebuildError,
  ROOT_SCOPE,
  ScopeRunner,
  StepScope,
  Task
} from "@runfold/step/code"
import type { GuestMessageOf } from "../turn/GuestMessage.ts"
import { currentTask, installAsyncContext, setRootTask, trackRejection, within } from "./AsyncContext.ts"
import { followThen, installCombinators, trackDemand } from "./Combinators.ts"
import { encodeError } from "./Errors.ts"
import { installGlobals } from "./Globals.ts"
import { refuseLocales } from "./Locales.ts"
import { RUNTIME_GLOBAL } from "./Names.ts"
import { decode, encode } from "./Values.ts"

/** What the VM's thread calls. */
export interface GuestRuntime {
  /** `script` evaluates the workflow's modules, and comes with `Start`. `false` says that the code has no such step. */
  readonly dispatch: (command: string, script?: () => void) => boolean
  /** No promise job is left. `true` says that this call may have queued more. */
  readonly onIdle: () => boolean
  readonly onRejection: typeof trackRejection
}

interface WorkflowExport {
  readonly run?: (context: object) => unknown
}

/** `counted` says that the message counts towards `maxBridgeCalls`, and `asks` that the code needs an answer before any result. */
export const boot = (
  emit: (message: string, counted: boolean, asks: boolean) => void,
  onOutOfMemory: () => void
): GuestRuntime => {
  const { parse, stringify } = JSON
  const send = (message: Message | GuestMessageOf<"Log" | "LoadFailed">) => {
    const plain =
      "site" in message
        ? { ...message, site: { stack: message.site.stack ?? "" }, definition: undefined, given: undefined }
        : message
    emit(
      stringify(plain),
      "site" in message || message._tag === "Log",
      message._tag === "Call" && message.kind === "patched"
    )
  }
  installAsyncContext({ onOutOfMemory, onThen: followThen, onFollow: (...both) => scopes.noteFollowed(...both) })
  installCombinators()
  installGlobals((level, message) => send({ _tag: "Log", scope: currentTask().scope.id, level, message }))
  let steps: PendingSteps
  let calls: DirectCalls
  let scopes: ScopeRunner

  const begin = (command: CommandOf<"Start">, script?: () => void) => {
    const { start, limits, rules, sharesPromises, instance, input = null } = command
    // Runs that were recorded under rules 1 may have passed a locale, or stored an array with holes.
    if (rules >= 2) refuseLocales()
    const encodeOptions = { ...limits, maxSparseLength: rules >= 2 ? 0 : limits.maxValueBytes }
    const environment: Environment = {
      send,
      currentTask,
      within,
      promiseOf: (body) => new Promise((resolve) => resolve(body())),
      race: (promises) => Promise.race(promises),
      trackDemand,
      encode: (value) => encode(value, encodeOptions),
      decode,
      encodeError,
      decodeError: (error, site) => rebuildError(error, site.stack ?? "", decode)
    }
    steps = new PendingSteps(environment, rules)
    calls = new DirectCalls(environment)
    scopes = new ScopeRunner(environment, steps, calls, rules, sharesPromises)
    const root = new StepScope(ROOT_SCOPE, start)
    setRootTask(new Task(root))

    let workflow: WorkflowExport | undefined
    const step = makeStep(environment, steps, calls)
    Reflect.set(globalThis, RUNTIME_GLOBAL, {
      step,
      boundary: step.do,
      operation: makeOperation(steps),
      defineWorkflow: (definition: unknown) => definition,
      register: (exported: WorkflowExport) => void (workflow = exported)
    })
    try {
      script?.()
    } catch (thrown) {
      return send({ _tag: "LoadFailed", error: encodeError(thrown) })
    }
    if (typeof workflow?.run !== "function") return send({ _tag: "LoadFailed" })
    if (instance) scopes.run(root, workflow.run.bind(workflow, { ...instance, input: decode(input) }))
  }

  return {
    dispatch: (text, script) => {
      const command: Command = parse(text)
      switch (command._tag) {
        case "Start":
          begin(command, script)
          return true
        case "Enter":
          return scopes.enter(command)
        case "Compensate":
          return scopes.compensate(command)
        case "Leave":
          scopes.leave(command.scope)
          return true
        case "Answer":
          calls.answer(command)
          return true
        default:
          return steps.settle(command)
      }
    },
    onIdle: () => {
      steps.reportDemand()
      return scopes.reportEndings()
    },
    onRejection: trackRejection
  }
}

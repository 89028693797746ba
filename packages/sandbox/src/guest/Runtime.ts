/** The runtime's entry. It is evaluated in a VM once, and every turn starts from a copy of that VM. */
import { installAsyncContext } from "./AsyncContext.ts"
import { Calls, type Send } from "./Calls.ts"
import { decode, encodeError } from "./Codec.ts"
import { installGlobals } from "./Globals.ts"
import { makeModules } from "./Modules.ts"
import { type Command, HANDOVER, ROOT_SCOPE } from "./Protocol.ts"
import { currentScope, Scope, setRootScope } from "./Scope.ts"

/** `script` evaluates the workflow's modules, and comes with `Start`. `false` says that the code has no such step. */
export type Dispatch = (command: string, script?: () => void) => boolean

export const boot = (emit: (message: string, counted: boolean) => void, onExhausted: () => void): Dispatch => {
  const { parse, stringify } = JSON
  const send: Send = (message, counted) => emit(stringify(message), counted)
  installAsyncContext(onExhausted)
  installGlobals((level, message) => send({ _tag: "Log", scope: currentScope().id, level, message }, true))
  let calls: Calls

  const start = (
    { origin, limits, instance, input = null }: Extract<Command, { _tag: "Start" }>,
    script?: () => void
  ) => {
    const root = new Scope(ROOT_SCOPE, origin)
    let workflow: { readonly run?: (context: object) => unknown } | undefined
    setRootScope(root)
    calls = new Calls(send, limits)
    Reflect.set(globalThis, HANDOVER, {
      ...makeModules(calls),
      register: (exported: typeof workflow) => void (workflow = exported)
    })
    try {
      script?.()
    } catch (thrown) {
      return send({ _tag: "LoadFailed", error: encodeError(thrown) }, false)
    }
    if (typeof workflow?.run !== "function") return send({ _tag: "LoadFailed" }, false)
    if (instance) {
      calls.run(
        root,
        { run: workflow.run.bind(workflow), retryWhile: undefined },
        { ...instance, input: decode(input) }
      )
    }
  }

  return (text, script) => {
    const command: Command = parse(text)
    switch (command._tag) {
      case "Start":
        start(command, script)
        return true
      case "Enter":
        return calls.enter(command)
      case "Leave":
        calls.leave(command.scope)
        return true
      default:
        return calls.settle(command)
    }
  }
}

/** The globals of workflow code: time and randomness that replay, a console, and no way around the compiler. */
import type { GuestMessageOf } from "../turn/GuestMessage.ts"
import { currentTask } from "./AsyncContext.ts"
import { define, namedError } from "./Builtins.ts"
import { show } from "./Errors.ts"

const installClock = (): void => {
  const NativeDate = Date
  const now = () => currentTask().scope.now()
  const ScopedDate = new Proxy(NativeDate, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
    apply: () => new NativeDate(now()).toString()
  })
  define(NativeDate, "now", now)
  define(NativeDate.prototype, "constructor", ScopedDate)
  define(globalThis, "Date", ScopedDate)
  for (const name of ["setTimeout", "setInterval"]) {
    define(globalThis, name, () => {
      throw namedError("NonDurableWait", `${name} cannot be replayed. Use step.sleep(id, duration)`)
    })
  }
}

/** Code made from text would not be compiled, and a direct `eval` would see the variables of every module. */
const removeEval = (functions: ReadonlyArray<object>): void => {
  const refuse = (): never => {
    throw new EvalError("Workflow code cannot make code from text")
  }
  for (const prototype of functions.map((f): object => Object.getPrototypeOf(f))) {
    const constructor = function Function() {
      refuse()
    }
    constructor.prototype = prototype
    define(prototype, "constructor", constructor)
  }
  define(globalThis, "Function", refuse.constructor)
  define(globalThis, "eval", refuse)
}

type Level = GuestMessageOf<"Log">["level"]
type Log = (level: Level, message: string) => void

/** It has every standard method, so that a line of debugging never fails an instance. */
const makeConsole = (log: Log): object => {
  const write = (level: Level, values: Array<unknown>) => log(level, values.map(show).join(" "))
  const methods = (names: string, call: (name: string, values: Array<unknown>) => void) =>
    Object.fromEntries(names.split(" ").map((name) => [name, (...values: Array<unknown>) => call(name, values)]))
  return {
    ...methods("debug log info warn error", (name, values) => write(name as Level, values)),
    ...methods("dir dirxml group groupCollapsed table trace", (_name, values) => write("log", values)),
    ...methods("clear count countReset groupEnd time timeEnd timeLog", () => undefined),
    assert: (holds: unknown, ...values: Array<unknown>) =>
      holds ? undefined : write("error", ["Assertion failed", ...values])
  }
}

export const installGlobals = (log: Log): void => {
  installClock()
  define(Math, "random", () => currentTask().scope.random())
  // One function of each kind. They are made from text, because the bundler rewrites this file's own async functions.
  // oxlint-disable-next-line no-eval
  removeEval(globalThis.eval("[function () {}, function* () {}, async function () {}, async function* () {}]"))
  // Its call sites would hand out the functions on the stack, a shim's `operation` among them.
  Reflect.deleteProperty(Error, "prepareStackTrace")
  define(globalThis, "console", makeConsole(log))
}

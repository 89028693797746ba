/** The VM has no locale data, and its own methods ignore a locale or options without a word. These throw instead. */
import { define } from "./Builtins.ts"

const TypedArray: { readonly prototype: object } = Object.getPrototypeOf(Uint8Array)

/** Each method with the index of its first locale argument. */
const METHODS: ReadonlyArray<readonly [{ readonly prototype: object }, string, number]> = [
  [Number, "toLocaleString", 0],
  [BigInt, "toLocaleString", 0],
  [Array, "toLocaleString", 0],
  [TypedArray, "toLocaleString", 0],
  [Date, "toLocaleString", 0],
  [Date, "toLocaleDateString", 0],
  [Date, "toLocaleTimeString", 0],
  [String, "toLocaleLowerCase", 0],
  [String, "toLocaleUpperCase", 0],
  [String, "localeCompare", 1]
]

export const refuseLocales = (): void => {
  for (const [{ prototype }, name, first] of METHODS) {
    const native: (...args: Array<unknown>) => unknown = Reflect.get(prototype, name)
    define(prototype, name, function (this: unknown, ...args: Array<unknown>) {
      if (args.slice(first).every((argument) => argument === undefined)) return native.apply(this, args)
      throw new TypeError(
        `${name} cannot take a locale or options, since the sandbox has no locale data. Do this in a plugin's handler`
      )
    })
  }
}

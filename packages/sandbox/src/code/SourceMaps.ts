/** Leads from places in generated code back to the author's lines. */
import * as Option from "effect/Option"
import { SourceMap, type SourceMapPayload } from "node:module"
import { type Place, showPlace } from "./Build.ts"

export type Locate = (line: number, column: number) => Place | undefined

/** The map is parsed when it is first needed. One that an author supplied may be malformed, and then locates nothing. */
export const locator = (map: string): Locate => {
  const parse = Option.liftThrowable(() => new SourceMap(JSON.parse(map) as SourceMapPayload))
  let parsed: Option.Option<SourceMap> | undefined
  return (line, column) => {
    const entry = Option.getOrUndefined((parsed ??= parse()))?.findEntry(line - 1, column - 1)
    if (entry === undefined || !("originalSource" in entry) || typeof entry.originalSource !== "string")
      return undefined
    if (entry.generatedLine !== line - 1) return undefined
    return { file: entry.originalSource, line: entry.originalLine + 1, column: entry.originalColumn + 1 }
  }
}

const INLINE_MAP = "//# sourceMappingURL=data:application/json;base64,"

/** For code that carries its own source map, as that of `fromFile` does. */
export const inlineLocator = (code: string): Locate | undefined => {
  const start = code.lastIndexOf(INLINE_MAP)
  return start < 0 ? undefined : locator(Buffer.from(code.slice(start + INLINE_MAP.length), "base64").toString())
}

const MAX_STACK = 16 * 1024

/**
 * Rewrites the frames in the script `script`, and drops those that are not the author's or a shim's. A recorded error
 * that is thrown again has been through here before, and stays as it is.
 */
export const authorFrames = (stack: string, script: string, locate: Locate): Array<string> =>
  stack
    .slice(0, MAX_STACK)
    .split("\n")
    .flatMap((frame) => {
      const [, name = "", file, line, column] = /^ {4}at (?:([^(]*) \()?([^()]*):(\d+):(\d+)\)?$/.exec(frame) ?? []
      if (file === undefined) return []
      if (file !== script) return file.startsWith("<") ? [] : [frame]
      const place = locate(Number(line), Number(column))
      if (place === undefined) return []
      return /^(<.*>)?$/.test(name) ? `    at ${showPlace(place)}` : `    at ${name} (${showPlace(place)})`
    })

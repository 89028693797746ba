/** A YAML text as data, and the way back from a path in the data to its line. */
import * as YAML from "yaml"
import type { Path } from "../compile/Source.ts"
import { didYouMean, quote } from "../format/Suggest.ts"
import { MAX_BYTES, SIZE_LIMIT } from "./Files.ts"
import { dataOf } from "./YamlData.ts"

export interface Position {
  readonly line: number
  readonly column: number
}

export interface Parsed {
  /** Absent if there are errors. */
  readonly data?: unknown
  /** It has nothing but comments, which is among its errors. */
  readonly isEmpty?: boolean
  readonly errors: ReadonlyArray<Position & { readonly message: string }>
  readonly locate: (path: Path, near?: string) => Position
}

const MAX_DEPTH = 100
/** The library resolves each alias by a search through those before it. */
const MAX_ALIASES = 20_000

const WORDING: Partial<Record<YAML.ErrorCode, string>> = {
  MULTIPLE_DOCS: "The file must hold one document, and a second YAML document begins here",
  BLOCK_AS_IMPLICIT_KEY: `This does not parse as YAML. Check the indentation, and quote text that has ": " in it`,
  RESOURCE_EXHAUSTION: `The file nests more than ${MAX_DEPTH} deep`
}

/** What copying and pasting leaves in a file, and the parser reports only by its effects. */
const PASTE_MISTAKES: ReadonlyArray<readonly [RegExp, string]> = [
  [/^ *\t/, "is indented with a tab, and YAML takes only spaces"],
  [/^[ -]*(?:[\w-]+:)?\u00A0/, "has a no-break space where YAML needs a plain one"],
  [/^```/, "is a Markdown fence, which is not YAML"]
]

const pasteMistakeNear = (lines: ReadonlyArray<string>, line: number): string => {
  for (const near of [line, line - 1, line + 1]) {
    const mistake = PASTE_MISTAKES.find(([pattern]) => pattern.test(lines[near - 1] ?? ""))
    if (mistake) return `. Line ${near} ${mistake[1]}`
  }
  return ""
}

const startOf = (node: unknown): number => (YAML.isNode(node) ? (node.range?.[0] ?? 0) : 0)
const keyOf = ({ key }: YAML.Pair): string => String(YAML.isScalar(key) ? (key.source ?? key.value) : key)

/** Measures what the document would come to with its aliases written out, without writing them out. */
class DocumentCheck {
  readonly errors: Array<{ readonly offset: number; readonly message: string }> = []
  readonly targets = new Map<YAML.Alias, YAML.Node>()
  private readonly anchors = new Map<string, YAML.Node>()
  private readonly sizes = new Map<YAML.Node, number>()

  fail(node: unknown, message: string): number {
    this.errors.push({ offset: startOf(node), message })
    return 0
  }

  private alias(alias: YAML.Alias): number {
    const { source } = alias
    const target = this.anchors.get(source)
    if (target === undefined) {
      return this.fail(alias, `No anchor &${source} comes before this alias${didYouMean(source, this.anchors.keys())}`)
    }
    this.targets.set(alias, target)
    if (this.targets.size === MAX_ALIASES + 1) this.fail(alias, `A file has at most ${MAX_ALIASES} aliases`)
    return this.sizes.get(target) ?? this.fail(alias, `The alias *${source} is inside its own anchor`)
  }

  private content(node: YAML.Node, depth: number): number {
    if (YAML.isScalar(node)) {
      if (node.tag?.startsWith("!")) this.fail(node, `Text that begins with "!" must be in quotes`)
      return String(node.value).length
    }
    if (depth > MAX_DEPTH) return this.fail(node, `The file nests more than ${MAX_DEPTH} deep`)
    const keys = new Set<string>()
    let size = 0
    for (const item of YAML.isCollection(node) ? node.items : []) {
      if (YAML.isPair(item)) {
        const key = keyOf(item)
        if (keys.has(key) && key !== "<<") this.fail(item.key, `The key ${quote(key)} is given twice`)
        keys.add(key)
        size += this.size(item.key, depth + 1) + this.size(item.value, depth + 1)
      } else size += this.size(item, depth + 1)
    }
    return size
  }

  size(node: unknown, depth = 0): number {
    if (YAML.isAlias(node)) return this.alias(node)
    if (!YAML.isNode(node)) return 0
    if (node.anchor) this.anchors.set(node.anchor, node)
    const size = 1 + this.content(node, depth)
    if (node.anchor) this.sizes.set(node, size)
    return size
  }
}

const parse = (text: string): Parsed => {
  const lineCounter = new YAML.LineCounter()
  // The library's own checks of keys and aliases are quadratic, and refuse an anchor that a hundred nodes share.
  const document = YAML.parseDocument(text, {
    lineCounter,
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    resolveKnownTags: false,
    schema: "core",
    logLevel: "error"
  })
  const positionOf = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset)
    return { line, column: col }
  }
  const check = new DocumentCheck()
  if (document.contents === null) check.fail(undefined, "The file is empty")
  if (check.size(document.contents) > MAX_BYTES) {
    check.fail(document.contents, `With its aliases written out, the file is past ${SIZE_LIMIT}`)
  }

  const locate: Parsed["locate"] = (path, near) => {
    let node: unknown = document.contents
    let offset = startOf(node)
    for (const step of path) {
      if (YAML.isAlias(node)) node = check.targets.get(node)
      const pair = YAML.isMap(node) ? node.items.find((item) => keyOf(item) === step) : undefined
      node = YAML.isSeq(node) ? node.items[Number(step)] : pair?.value
      if (node === undefined) break
      offset = startOf(pair?.key ?? node)
    }
    const found = near && YAML.isScalar(node) ? text.slice(startOf(node), node.range?.[1]).indexOf(near) : -1
    return positionOf(found < 0 ? offset : startOf(node) + found)
  }

  const lines = text.split("\n")
  const found = document.errors.map(({ pos: [offset], code, message }) => ({
    offset,
    message: (WORDING[code] ?? message) + pasteMistakeNear(lines, positionOf(offset).line)
  }))
  const errors = [...found, ...check.errors].map(({ offset, message }) => ({ ...positionOf(offset), message }))
  if (errors.length > 0) return { errors, locate, isEmpty: document.contents === null && found.length === 0 }
  try {
    return { data: dataOf(document), errors, locate }
  } catch (error) {
    return { errors: [{ ...locate([]), message: (error as Error).message }], locate }
  }
}

export const parseYaml = (text: string): Parsed => {
  try {
    return parse(text)
  } catch (error) {
    // The library reports most nesting that is too deep for the stack, but not all.
    if (!(error instanceof RangeError)) throw error
    const start = { line: 1, column: 1 }
    return { errors: [{ ...start, message: `The file nests more than ${MAX_DEPTH} deep` }], locate: () => start }
  }
}

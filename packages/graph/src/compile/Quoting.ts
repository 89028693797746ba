/**
 * Turns each reference in a shell script into the expansion of a variable, quoted to suit where it stands. A value is
 * thus never part of the source. The one place where bash runs a variable's text is arithmetic, so those are marked.
 */
import { type Command, forEachChild, type HereDoc, parse, type SyntaxNode } from "unbash"
import type { Token } from "./Tokens.ts"

interface Context {
  readonly quote: "none" | "double" | "single" | "ansi"
  readonly numeric: boolean
}

export interface Quoted {
  readonly source: string
  /** The tokens that were replaced. Those in comments or behind a backslash were not. */
  readonly slots: ReadonlyArray<{ readonly variable: string; readonly token: Token; readonly numeric: boolean }>
  readonly errors: ReadonlyArray<string>
}

/** While the script is parsed, a token is its index between two noncharacters, which bash takes for plain text. */
const MARK = /\uFDD0(\d+)\uFDD1/g
/** It starts only where a prefix does, so a long row of backslashes is read once. */
const MARK_WITH_PREFIX = /(?<![\\$])([\\$]*)\uFDD0(\d+)\uFDD1/g

const BARE: Context = { quote: "none", numeric: false }
const ARITHMETIC: Context = { quote: "none", numeric: true }
const NUMERIC_TESTS = new Set(["-eq", "-ne", "-lt", "-le", "-gt", "-ge"])
const DECLARATIONS = new Set(["declare", "typeset", "local", "readonly"])

const expansion = (variable: string, { quote, numeric }: Context): string => {
  const value = `\${${variable}}`
  if (quote === "single") return `'"${value}"'`
  if (quote === "ansi") return `'"${value}"$'`
  return quote === "double" || numeric ? value : `"${value}"`
}

class QuoteScanner {
  readonly contexts = new Map<number, Context>()
  readonly edits: Array<{ readonly pos: number; readonly end: number; readonly text: string }> = []
  readonly errors: Array<string> = []
  private readonly associative = new Set<string>()
  private readonly integers = new Set<string>()
  /** Inside backticks with escapes, positions are those of a decoded copy. */
  private decoded = false

  constructor(private readonly text: string) {}

  private mark(text: string, context: Context): void {
    for (const [, index] of text.matchAll(MARK)) this.contexts.set(Number(index), context)
  }

  private declare({ name, args }: Command): void {
    if (!DECLARATIONS.has(name?.value ?? "")) return
    const flags = args.map(({ text }) => (text.startsWith("-") ? text : "")).join("")
    for (const arg of args) {
      const variable = arg.type === "Assignment" ? arg.name : arg.value
      if (flags.includes("A")) this.associative.add(variable)
      if (flags.includes("i")) this.integers.add(variable)
    }
  }

  /** A quoted here-document expands nothing, so it becomes an unquoted one with all else escaped. */
  private unquote({ delimiter, body, closing }: HereDoc): void {
    if (delimiter === undefined || body.text.search(MARK) < 0) return
    if (this.decoded) return void this.errors.push("a here-document with references needs $(…) in place of backticks")
    let word = "END_OF_TEXT"
    for (const [found] of body.text.matchAll(/END_OF_TEXT_*/g)) if (found.length >= word.length) word = `${found}_`
    this.mark(body.text, { quote: "double", numeric: false })
    this.edits.push({ pos: delimiter.pos, end: delimiter.end, text: word })
    this.edits.push({ pos: body.pos, end: body.end, text: body.text.replace(/[\\$`]/g, "\\$&") })
    if (closing === undefined) return
    const line = this.text.slice(closing.pos, closing.end)
    this.edits.push({ ...closing, text: line.replace(delimiter.value, word) })
  }

  private index(array: string): Context {
    return this.associative.has(array) ? BARE : ARITHMETIC
  }

  private contextOf(parent: SyntaxNode, child: SyntaxNode, outer: Context): Context {
    switch (parent.type) {
      case "DoubleQuoted":
      case "LocaleString":
      case "HereDocBody":
        return { ...outer, quote: "double" }
      case "ArithmeticExpansion":
      case "ArithmeticCommand":
      case "Slice":
        return ARITHMETIC
      case "ArithmeticFor":
        return child === parent.body ? BARE : ARITHMETIC
      case "TestBinary":
        return NUMERIC_TESTS.has(parent.operator) ? ARITHMETIC : BARE
      case "Command":
        return parent.name?.value === "let" && child.type === "Word" ? ARITHMETIC : BARE
      case "Assignment":
        if (child === parent.index) return this.index(parent.name)
        return this.integers.has(parent.name) ? ARITHMETIC : BARE
      case "ParameterExpansion":
        if (child === parent.index) return this.index(parent.parameter)
        // Any other operand may be a pattern, and takes quotes of its own even inside double quotes.
        return parent.operation?.type === "Default" ? outer : { ...outer, quote: "none" }
      case "Script":
        return BARE
      default:
        return outer
    }
  }

  visit(node: SyntaxNode, context: Context): void {
    if (node.type === "HereDoc" && node.delimiter?.quoted) return this.unquote(node)
    if (node.type === "HereDocDelimiter") return
    if (node.type === "Command") this.declare(node)
    const { decoded } = this
    if (node.type === "Script") {
      this.errors.push(...(node.errors ?? []).map(({ message }) => message))
      this.decoded ||= node.source !== undefined
    }
    let isLeaf = true
    forEachChild(node, (child) => {
      isLeaf = false
      this.visit(child, this.contextOf(node, child, context))
    })
    this.decoded = decoded
    if (node.type === "Assignment" && node.value.type === "ArrayValue" && !this.associative.has(node.name)) {
      for (const { text } of node.value.elements) this.mark(/^\[.*\]\+?=/.exec(text)?.[0] ?? "", ARITHMETIC)
    }
    if (!isLeaf) return
    if (node.type === "ArithmeticWord") this.mark(node.value, context)
    // In a here-document, the quotes of `${name:-'…'}` are plain text.
    else if (node.type === "SingleQuoted" && context.quote !== "double")
      this.mark(node.text, { ...context, quote: "single" })
    else if (node.type === "AnsiCQuoted") this.mark(node.text, { ...context, quote: "ansi" })
    else if (node.type === "HereDocBody") this.mark(node.text, { ...context, quote: "double" })
    else if ("text" in node) this.mark(node.text, context)
  }

  edited(): string {
    return this.edits
      .sort((a, b) => b.pos - a.pos)
      .reduce((text, edit) => text.slice(0, edit.pos) + edit.text + text.slice(edit.end), this.text)
  }
}

const MARK_START = "\uFDD0"

export const quoteTokens = (given: ReadonlyArray<string | Token>): Quoted => {
  // The script's own noncharacter gets a mark too, so that it cannot be taken for the start of one.
  const pieces = given.flatMap((piece): Array<string | Token> =>
    typeof piece === "string" ? piece.split(/(\uFDD0)/) : [piece]
  )
  const marked = pieces
    .map((piece, index) => (typeof piece === "string" && piece !== MARK_START ? piece : `\uFDD0${index}\uFDD1`))
    .join("")
  const scanner = new QuoteScanner(marked)
  try {
    scanner.visit(parse(marked), BARE)
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    // With no references, the script can still run as it is.
    const source = given.every((piece) => typeof piece === "string") ? given.join("") : ""
    return { source, slots: [], errors: ["it nests too deeply to be read"] }
  }
  const slots: Array<Quoted["slots"][number]> = []
  const source = scanner.edited().replace(MARK_WITH_PREFIX, (_whole, prefix: string, index: string) => {
    const token = pieces[Number(index)]
    if (typeof token !== "object") return prefix + MARK_START
    const context = scanner.contexts.get(Number(index))
    // What is left of the prefix once its escapes and `$$` are paired off would join with the expansion.
    const loose = context?.quote === "single" ? "" : prefix.replace(/\\.|\$\$/g, " ").at(-1)
    if (context === undefined || loose === "\\") return prefix + token.text
    const variable = `__runfold_${slots.length}`
    slots.push({ variable, token, numeric: context.numeric })
    const before = loose === "$" && context.quote !== "ansi" ? `${prefix.slice(0, -1)}\\$` : prefix
    return before + expansion(variable, context)
  })
  return { source, slots, errors: scanner.errors }
}

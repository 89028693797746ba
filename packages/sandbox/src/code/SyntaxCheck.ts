/**
 * A first parse of untrusted code, made in a thread that can be stopped. The bundler is one process for everybody, takes
 * gigabytes for deeply nested code, and leaves regular expressions to the VM, which names no line for a bad one.
 */
import { getLineInfo, type Node, parse } from "acorn"

export interface SyntaxProblem {
  readonly text: string
  /** From 1. */
  readonly line: number
  readonly column: number
}

/**
 * The sum of the depths of all nodes, which bounds both the bundler's stack and the indentation that it writes. Ordinary
 * code of the largest size comes to a third of it.
 */
const MAX_NESTING = 20_000_000

const TOO_DEEP = "The code is nested too deeply"

const isNode = (value: unknown): value is Node =>
  typeof value === "object" && value !== null && "start" in value && "type" in value

const deepest = (program: Node): Node | undefined => {
  const pending: Array<readonly [Node, number]> = [[program, 0]]
  let nesting = 0
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, depth] = next
    if ((nesting += depth) > MAX_NESTING) return node
    for (const child of Object.values(node).flat()) if (isNode(child)) pending.push([child, depth + 1])
  }
  return undefined
}

export const checkSyntax = (code: string): SyntaxProblem | undefined => {
  const at = (offset: number, text: string): SyntaxProblem => {
    const { line, column } = getLineInfo(code, offset)
    return { text, line, column: column + 1 }
  }
  try {
    const node = deepest(parse(code, { ecmaVersion: "latest", sourceType: "module" }))
    return node && at(node.start, TOO_DEEP)
  } catch (error) {
    const { message, pos = 0 } = error as Error & { readonly pos?: number }
    return at(
      pos,
      error instanceof RangeError || message.startsWith("Not enough stack")
        ? TOO_DEEP
        : message.replace(/ \(\d+:\d+\)$/, "")
    )
  }
}

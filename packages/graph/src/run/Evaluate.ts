/** The values of references, and the decisions that follow from them. All is pure. */
import * as Either from "effect/Either"
import type { Bindings, Condition, Expr, Node, NodeKey, OutputExpr } from "../compile/Model.ts"
import { asText, type Data, isDeeperThan, isObject, parseJson, rounded } from "../format/Data.ts"
import type { TriggerRule } from "../format/Shape.ts"
import { didYouMean, quote } from "../format/Suggest.ts"
import { compare } from "./Compare.ts"
import { NodeError, type Scope, type Settled } from "./Scope.ts"

export type Evaluated<A> = Either.Either<A, NodeError>

export const refuse = (message: string): Evaluated<never> => Either.left(new NodeError({ message }))

/** The parser has the stack for deeper JSON than what writes or compares it afterwards. */
const MAX_DEPTH = 1000

/** The JSON that a text is, or else that its first fenced code block is. */
export const readJson = (text: string, { rules }: Scope): Data | undefined => {
  const parse = (json: string) => {
    const value = parseJson(json)
    if (value === undefined || isDeeperThan(MAX_DEPTH, value)) return undefined
    return rules === 1 ? rounded(value) : value
  }
  const whole = parse(text)
  const [open, close] = [text.indexOf("```"), text.lastIndexOf("```")]
  if (whole !== undefined || close <= open) return whole
  const inside = (end: number) => parse(text.slice(open + 3, end).replace(/^json/i, ""))
  // The JSON's own strings may hold fences.
  return inside(text.indexOf("```", open + 3)) ?? inside(close)
}

const find = (scope: Scope | undefined, kind: OutputExpr["kind"], node: NodeKey): Settled | undefined =>
  scope && ((kind === "output" ? scope.results : scope.previous)?.get(node) ?? find(scope.outer, kind, node))

const output = ({ kind, node, field }: OutputExpr, scope: Scope): Evaluated<Data> => {
  const result = find(scope, kind, node)
  const cannot = (why: string) =>
    refuse(
      `Cannot read $${kind === "previous" ? "LOOP_PREV." : ""}${node.id}.output${field ? `.${field}` : ""}: ${why}`
    )
  if (result?.status === "failed") return cannot("that node failed")
  if (result?.status !== "completed") {
    return field === undefined || kind === "previous" ? Either.right("") : cannot("that node was skipped")
  }
  const exact = scope.secrets.reveal(result.output)
  if (field === undefined) return Either.right(exact)
  if (node.fields && !node.fields.includes(field)) {
    return cannot(`its output_format declares no such field${didYouMean(field, node.fields)}`)
  }
  const isText = typeof exact === "string"
  const object = isText ? readJson(exact, scope) : exact
  if (!isObject(object)) return cannot(`the output is not a JSON object, but ${quote(result.output)}`)
  const value = Object.hasOwn(object, field) ? object[field] : undefined
  if (node.fields) return Either.right(value ?? "")
  if (value !== undefined) return Either.right(value)
  return isText ? cannot(`the output has no such field${didYouMean(field, Object.keys(object))}`) : Either.right("")
}

/** What could end a string or start an interpolation, in JavaScript or Python. */
const ACTIVE = /['"`\\${}\p{Cc}\u2028\u2029]/u

export const evaluate = (expr: Expr, scope: Scope): Evaluated<Data> => {
  switch (expr.kind) {
    case "literal":
      return Either.right(expr.value)
    case "output":
    case "previous":
      return output(expr, scope)
    case "text":
      return Either.map(Either.all(expr.parts.map((part) => text(part, scope))), (parts) => parts.join(""))
    case "fields":
      return values(expr.fields, scope)
    case "from":
      if (find(scope, "output", expr.output.node)?.status !== "skipped") return output(expr.output, scope)
      return expr.ifSkipped === undefined
        ? refuse(
            `Node ${quote(expr.output.node.id)} was skipped, and the input that is taken from it has no "if_skipped"`
          )
        : Either.right(expr.ifSkipped)
    case "given":
      return Either.flatMap(evaluate(expr.value, scope), (value) =>
        value === null && scope.rules === 2 ? evaluate(expr.otherwise, scope) : Either.right(value)
      )
    case "error":
      return refuse(expr.message)
    case "input":
      if (expr.optional && !Object.hasOwn(scope.inputs, expr.name)) return Either.right("")
      return Object.hasOwn(scope.inputs, expr.name)
        ? Either.right(scope.secrets.reveal(scope.inputs[expr.name] ?? null))
        : refuse(`The run has no input ${quote(expr.name)}${didYouMean(expr.name, Object.keys(scope.inputs))}`)
    case "variable": {
      const { name, inSource } = expr
      const value = scope.secrets.reveal(scope.variables[name] ?? "")
      if (name === "BASE_BRANCH" && value === "") {
        return refuse(
          "$BASE_BRANCH has no value: the git remote has no default branch, and neither the run nor config.yaml names one"
        )
      }
      return inSource && ACTIVE.test(value)
        ? refuse(
            `$${name} is ${quote(value)}, which is not safe inside a script. Read the environment variable ${name}`
          )
        : Either.right(value)
    }
  }
}

export const text = (expr: Expr, scope: Scope): Evaluated<string> => Either.map(evaluate(expr, scope), asText)

export const values = (bindings: Bindings, scope: Scope): Evaluated<Record<string, Data>> =>
  Either.map(
    Either.all(
      [...bindings].map(([name, expr]) => Either.map(evaluate(expr, scope), (value) => [name, value] as const))
    ),
    (entries) => Object.fromEntries(entries)
  )

/** Why the condition does not hold, if it does not. */
const whyFalse = (condition: Condition | undefined, scope: Scope): Evaluated<string | undefined> =>
  Either.gen(function* () {
    if (condition === undefined) return undefined
    for (const comparisons of condition.alternatives) {
      let holds: boolean | undefined = true
      for (const comparison of comparisons) {
        const left = yield* scope.secrets.revealAll(yield* evaluate(comparison.left, scope))
        holds = yield* compare(left, comparison, scope.rules)
        if (holds === undefined) {
          return `warning: ${quote(asText(left))} ${comparison.operator} ${quote(comparison.right)} does not compare two numbers`
        }
        if (!holds) break
      }
      if (holds) return undefined
    }
    return `${condition.source.trim()} is false`
  })

/** Why the rule keeps a node with these dependencies from running, if it does. */
const whyBlocked = (rule: TriggerRule, dependsOn: ReadonlyArray<NodeKey>, { results }: Scope): string | undefined => {
  const first = (status: Settled["status"]) => dependsOn.find((key) => results.get(key)?.status === status)
  const [failed, skipped] = [first("failed"), first("skipped")]
  if (rule === "all_done" || !(failed ?? skipped)) return undefined
  if (failed && rule !== "one_success") return `${quote(failed.id)} failed`
  if (skipped && rule === "all_success") return `${quote(skipped.id)} was skipped`
  return first("completed") ? undefined : "no dependency completed"
}

/** Why a node whose dependencies have settled is skipped, if it is. */
export const reasonToSkip = (node: Node, scope: Scope): Evaluated<string | undefined> =>
  Either.gen(function* () {
    const own = whyBlocked(node.rule, node.dependsOn, scope)
    if (own !== undefined) return own
    for (const { id, dependsOn, rules, when } of node.guards) {
      const reasons = rules.map((rule) => whyBlocked(rule, dependsOn, scope))
      const closed = reasons.includes(undefined) ? yield* whyFalse(when, scope) : reasons[0]
      if (closed !== undefined) return `the include ${quote(id)} is skipped: ${closed}`
    }
    return yield* whyFalse(node.when, scope)
  })

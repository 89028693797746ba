/** Compiles the texts of one node, resolving the names in them, and keeps track of which outputs the node reads. */
import type { Json } from "@runfold/core"
import * as Predicate from "effect/Predicate"
import { didYouMean, quote } from "../format/Suggest.ts"
import { type Block, checkInputName } from "./Block.ts"
import { asWritten, type Bindings, type Comparison, type Condition, type Expr, leavesOf, literal } from "./Model.ts"
import type { NodeKey, Shell, Variable } from "./Model.ts"
import { quoteTokens } from "./Quoting.ts"
import type { Place } from "./Source.ts"
import { FIELD, ID, INPUT_NAME, type Token, tokenize } from "./Tokens.ts"

/** What names mean in one part of a file. */
export interface NameScope {
  readonly file: Block
  /** The bodies of the loops around it, innermost first. */
  readonly loops: ReadonlyArray<Block>
  /** In an included file, the inputs that it was given. Elsewhere the run's are looked up when it runs. */
  readonly inputs: Bindings | undefined
}

export interface OutputRead {
  readonly node: NodeKey
  readonly place: Place
  readonly mustBeAncestor: boolean
}

const ENGINE_VARIABLES = new Set<Variable>(["ARTIFACTS_DIR", "STATE_DIR", "WORKFLOW_ID", "BASE_BRANCH", "DOCS_DIR"])
const isSetByEngine = (token: Token): boolean => token.kind !== "variable" || ENGINE_VARIABLES.has(token.name)
const isLoopInput = (token: Token): boolean => token.kind === "variable" && token.name === "LOOP_USER_INPUT"

const REFERABLE = new RegExp(`^${ID}$`)

const COMPARISON = new RegExp(
  String.raw`\s*(?<text>\$(?:INPUTS\.(?<input>${INPUT_NAME})|(?<id>${ID})\.(?:output(?:\.(?<field>${FIELD}))?|(?<short>${FIELD}))))` +
    String.raw`\s*(?<operator>[=!]=|[<>]=?)\s*(?:'(?<quoted>[^']*)'|(?<bare>-?\d+(?:\.\d+)?|true|false))\s*(?<next>&&|\|\||$)`,
  "y"
)

export const inputVariable = (name: string): string => `INPUTS_${name.replace(/\W/g, "_").toUpperCase()}`

export class TextCompiler {
  readonly reads: Array<OutputRead> = []

  constructor(readonly names: NameScope) {}

  /** Notes the outputs that an expression reads. */
  use<E extends Expr>(expr: E, place: Place, mustBeAncestor = false): E {
    for (const leaf of leavesOf(expr)) {
      if (leaf.kind === "output") this.reads.push({ node: leaf.node, place, mustBeAncestor })
    }
    return expr
  }

  private resolve(token: Token, place: Place, locals?: Bindings): Expr {
    const { file, loops, inputs } = this.names
    const unknown = (message: string) => place.error(`${token.text} ${message}`, token.text) ?? literal("")
    if (token.kind === "variable") return { kind: "variable", name: token.name, inSource: false }
    if (token.kind === "input") {
      const { name } = token
      const bound = locals?.get(name) ?? inputs?.get(name)
      if (bound || inputs === undefined) return bound ?? { kind: "input", name }
      return unknown(`has no value: the include must pass it under "with"${didYouMean(name, inputs.keys())}`)
    }
    const { kind, id, field } = token
    const blocks = kind === "previous" ? loops : [...loops, file]
    const entry = blocks.find(({ names }) => names.has(id))?.names.get(id)
    if (entry) return { kind, node: entry.output, field }
    const known = blocks.flatMap(({ names }) => [...names.keys()])
    return unknown(
      `refers to no node${kind === "previous" ? " of a loop_group around it" : ""}${didYouMean(id, known)}`
    )
  }

  /** An id that a reference cannot spell would otherwise stay in the text unnoticed. */
  private tokenize(text: string, place: Place, wanted: (token: Token) => boolean): Array<string | Token> {
    const { file, loops } = this.names
    for (const [written, id = ""] of text.matchAll(/\$([\p{L}\p{M}\p{N}_-]+)\.output\b/gu)) {
      if (REFERABLE.test(id) || ![file, ...loops].some(({ names }) => names.has(id))) continue
      place.error(
        `${written} needs that node to have an id of ASCII letters, digits, _ and -, with a letter or _ first`,
        written
      )
    }
    return tokenize(text, wanted)
  }

  /** A lone reference keeps its type. */
  private join(pieces: ReadonlyArray<string | Token>, resolve: (token: Token) => Expr): Expr {
    const parts = pieces.map((piece) => (typeof piece === "string" ? literal(piece) : resolve(piece)))
    return parts.length === 1 && parts[0] ? parts[0] : { kind: "text", parts }
  }

  text(text: string, place: Place, options: { locals?: Bindings; mustBeAncestor?: boolean } = {}): Expr {
    const pieces = this.tokenize(text, place, () => true)
    const expr = this.join(pieces, (token) => this.resolve(token, place, options.locals))
    return this.use(expr, place, options.mustBeAncestor)
  }

  /** A gate's message or a cancel's reason, which take variables only from an include or a loop. */
  message(text: string, place: Place): Expr {
    const { inputs, loops } = this.names
    const pieces = this.tokenize(text, place, (token) => {
      const isVariable = token.kind === "variable" || (token.kind === "input" && inputs === undefined)
      if (!isVariable || (isLoopInput(token) && loops.length > 0)) return true
      place.warn(
        `${token.text} is not replaced here. Have a node print it, and refer to that node's output`,
        token.text
      )
      return false
    })
    const expr = this.join(pieces, (token) => this.resolve(token, place))
    return this.use(expr, place)
  }

  script(text: string, place: Place, runtime: "bun" | "uv"): Expr {
    return this.join(this.tokenize(text, place, isSetByEngine), (token) => {
      if (token.kind === "variable") return { kind: "variable", name: token.name, inSource: true }
      const name = token.kind === "input" ? token.name : (token.field ?? token.id)
      const variable = inputVariable(name)
      const read = runtime === "bun" ? `process.env.${variable}` : `os.environ["${variable}"]`
      const advice = `Add \`with: { ${name}: "${token.text}" }\` to the node, and read ${read}`
      return place.error(`${token.text} would become part of the script's code. ${advice}`, token.text) ?? literal("")
    })
  }

  shell(text: string, place: Place): Shell {
    const { source, slots, errors } = quoteTokens(
      this.tokenize(text, place, (token) => isSetByEngine(token) || isLoopInput(token))
    )
    if (errors[0] !== undefined) {
      // Without references the script runs as it was written, and bash has the last word.
      place[source === text ? "warn" : "error"](`This is not valid bash: ${errors[0]}`)
    }
    if (text.includes("\0")) place.error("A bash script cannot hold a NUL character")
    return {
      source,
      slots: slots.map(({ token, ...slot }) => ({
        ...slot,
        token: token.text,
        value: this.use(this.resolve(token, place), place)
      }))
    }
  }

  /** Every text inside the value gets its references replaced. */
  deep(value: Json, place: Place): Expr {
    if (typeof value === "string") return { kind: "text", parts: [this.text(value, place)] }
    if (!Predicate.isRecord(value)) return literal(value)
    const fields = Object.entries(value).map(([key, item]) => [key, this.deep(item, place.at(key))] as const)
    return { kind: "fields", fields: new Map(fields) }
  }

  private binding(value: Json, place: Place, mustBeAncestor: boolean): Expr {
    if (typeof value === "string") return this.text(value, place, { mustBeAncestor })
    const { from, if_skipped: ifSkipped, ...rest } = Predicate.isRecord(value) ? value : {}
    if (typeof from !== "string" || !from.startsWith("$") || Object.keys(rest).length > 0) return literal(value)
    const output = asWritten(this.text(from, place.at("from"), { mustBeAncestor }))
    if (output.kind === "output") return { kind: "from", output, ifSkipped }
    if (output.kind !== "literal" || output.value === from) {
      place.at("from").error(`"from" must be one reference to an output, such as $build.output.version`)
    }
    return output
  }

  bindings(values: Readonly<Record<string, Json>> | undefined, place: Place, mustBeAncestor = false): Bindings {
    return new Map(
      Object.entries(values ?? {}).map(([name, value]) => {
        checkInputName(name, place.at(name))
        return [name, this.binding(value, place.at(name), mustBeAncestor)]
      })
    )
  }

  /** The `with` of a script or a command. Where a value is `null`, the name means what it does around the node. */
  locals(values: Readonly<Record<string, Json>> | undefined, place: Place): Bindings {
    const { inputs } = this.names
    const around = (name: string): Expr =>
      inputs ? (inputs.get(name) ?? literal("")) : { kind: "input", name, optional: true }
    return new Map(
      [...this.bindings(values, place, true)].map(([name, value]) => [
        name,
        { kind: "given", value, otherwise: around(name) }
      ])
    )
  }

  private comparison(groups: Record<string, string | undefined>, place: Place): Comparison {
    const { text = "", input, id = "", field, short, operator, quoted, bare } = groups
    const token: Token =
      input === undefined ? { text, kind: "output", id, field: field ?? short } : { text, kind: "input", name: input }
    const left = this.use(this.resolve(token, place), place)
    const written = asWritten(left)
    if (written.kind === "output" && written.field === undefined) {
      const { kind, hasSchema } = written.node
      if (kind === "loop_group" || (!hasSchema && ["prompt", "command", "loop"].includes(kind))) {
        const advice = kind === "loop_group" ? "Compare a field" : "Give that node an output_format and compare a field"
        place.error(`${text} is free text, which a comparison would seldom match. ${advice}`)
      }
    }
    const right = quoted ?? bare ?? ""
    return { reference: text, left, operator: operator as Comparison["operator"], right, isQuoted: bare === undefined }
  }

  condition(source: string | undefined, place: Place): Condition | undefined {
    if (source === undefined) return undefined
    const alternatives: Array<Array<Comparison>> = [[]]
    for (let from = 0; ;) {
      COMPARISON.lastIndex = from
      const groups = COMPARISON.exec(source)?.groups
      if (groups === undefined) {
        const form = "Write comparisons such as $scan.output.hits > 2 or $INPUTS.mode == 'full', joined by && or ||"
        return place.error(`Cannot read the condition at ${quote(source.slice(from).trim())}. ${form}`)
      }
      from = COMPARISON.lastIndex
      alternatives.at(-1)?.push(this.comparison(groups, place))
      if (groups["next"] === "") return { source, alternatives }
      if (groups["next"] === "||") alternatives.push([])
    }
  }
}

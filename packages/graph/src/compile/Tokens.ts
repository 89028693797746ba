/** Finds references and variables in a text, by whole token. */
import { type Variable, VARIABLES } from "./Model.ts"

export type Token = { readonly text: string } & (
  | { readonly kind: "output" | "previous"; readonly id: string; readonly field: string | undefined }
  | { readonly kind: "input"; readonly name: string }
  | { readonly kind: "variable"; readonly name: Variable }
)

export const ID = String.raw`[A-Za-z_][\w-]*`
export const FIELD = String.raw`[A-Za-z_]\w*`
/** A final dash is the text's, as in `$INPUTS.a-$INPUTS.b`. */
export const INPUT_NAME = String.raw`[A-Za-z_](?:[\w-]*\w)?`

const TOKEN = new RegExp(
  String.raw`\$(?:INPUTS\.(?<input>${INPUT_NAME})` +
    String.raw`|(?<previous>LOOP_PREV\.)?(?!(?:${VARIABLES.join("|")})-)(?<id>${ID})\.output(?!\w)(?:\.(?<field>${FIELD}))?` +
    String.raw`|(?<variable>${VARIABLES.join("|")})(?!\w))`,
  "g"
)

const tokenOf = ({ 0: text, groups = {} }: RegExpExecArray): Token => {
  const { input, previous, id, field, variable } = groups
  if (input !== undefined) return { text, kind: "input", name: input }
  if (id !== undefined) return { text, kind: previous ? "previous" : "output", id, field }
  return { text, kind: "variable", name: variable as Variable }
}

/** The text as literal pieces, none empty, and tokens. A token that is not `wanted` is literal. */
export const tokenize = (text: string, wanted: (token: Token) => boolean): Array<string | Token> => {
  const pieces: Array<string | Token> = []
  let from = 0
  for (const match of text.matchAll(TOKEN)) {
    const token = tokenOf(match)
    if (!wanted(token)) continue
    pieces.push(text.slice(from, match.index), token)
    from = match.index + token.text.length
  }
  return [...pieces, text.slice(from)].filter((piece) => piece !== "")
}

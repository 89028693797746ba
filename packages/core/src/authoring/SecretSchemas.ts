/**
 * `Schema.Redacted` encodes a secret as its clear text. This rewrites a schema so that each secret is still a `Redacted`
 * once it is encoded, and is therefore sealed when it is stored.
 */
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import * as AST from "effect/SchemaAST"

const isRedacted = (ast: AST.AST): boolean =>
  Option.exists(AST.getTypeConstructorAnnotation(ast), ({ _tag }) => _tag === "effect/Redacted")

/** The schemas within the decoded form of one. */
const partsOf = (ast: AST.AST): ReadonlyArray<AST.AST> => {
  switch (ast._tag) {
    case "Declaration":
      return ast.typeParameters
    case "TupleType":
      return [...ast.elements, ...ast.rest].map(({ type }) => type)
    case "TypeLiteral":
      return [...ast.propertySignatures, ...ast.indexSignatures].map(({ type }) => type)
    case "Union":
      return ast.types
    case "Refinement":
      return [ast.from]
    case "Transformation":
      return [ast.to]
    case "Suspend":
      return [ast.f()]
    default:
      return []
  }
}

/** A recursive schema may make new parts without end. */
const MAX_LAZY_PARTS = 1000

/** Whether there is a secret anywhere, on either side of a transformation. The nearest parts are searched first. */
const hasSecret = (root: AST.AST): boolean => {
  const parts = new Set([root])
  let lazyParts = 0
  for (const ast of parts) {
    if (isRedacted(ast)) return true
    if (ast._tag === "Suspend" && ++lazyParts > MAX_LAZY_PARTS) continue
    if (ast._tag === "Transformation") parts.add(ast.from)
    for (const part of partsOf(ast)) parts.add(part)
  }
  return false
}

/** How many places of a schema's decoded form hold a secret, within a few rounds of recursion. */
const countSecrets = (ast: AST.AST, rounds = 3): number => {
  if (isRedacted(ast)) return 1
  const left = ast._tag === "Suspend" ? rounds - 1 : rounds
  return left < 0 ? 0 : partsOf(ast).reduce((all, part) => all + countSecrets(part, left), 0)
}

const letsSecretOut = ({ from, to }: AST.Transformation): boolean =>
  hasSecret(to) && (!hasSecret(from) || countSecrets(to) > countSecrets(from))

/** Effect's own message would show the value that does not fit. */
const DISCREET = { message: () => ({ message: "a secret here does not fit", override: true }) }

/** Decoding takes clear text too, as a caller without types sends it and as format 1 stored it. */
const sealWhole = (ast: AST.AST): AST.AST =>
  Schema.transform(Schema.Unknown, Schema.make(ast), {
    decode: (stored) => (Redacted.isRedacted(stored) ? Redacted.value(stored) : stored),
    encode: (encoded) => Redacted.make(encoded)
  }).annotations(DISCREET).ast

const rewrite = (ast: AST.AST): AST.AST => {
  const { annotations } = ast
  switch (ast._tag) {
    case "Declaration": {
      const own = new AST.Declaration(
        ast.typeParameters.map(rewrite),
        ast.decodeUnknown,
        ast.encodeUnknown,
        annotations
      )
      return isRedacted(ast) ? Schema.make(own).annotations(DISCREET).ast : own
    }
    case "TupleType":
      return new AST.TupleType(
        ast.elements.map((item) => new AST.OptionalType(rewrite(item.type), item.isOptional, item.annotations)),
        ast.rest.map((item) => new AST.Type(rewrite(item.type), item.annotations)),
        ast.isReadonly,
        annotations
      )
    case "TypeLiteral":
      return new AST.TypeLiteral(
        ast.propertySignatures.map(
          (field) =>
            new AST.PropertySignature(
              field.name,
              rewrite(field.type),
              field.isOptional,
              field.isReadonly,
              field.annotations
            )
        ),
        ast.indexSignatures.map(
          (index) => new AST.IndexSignature(index.parameter, rewrite(index.type), index.isReadonly)
        ),
        annotations
      )
    case "Union":
      return AST.Union.make(ast.types.map(rewrite), annotations)
    case "Refinement":
      return new AST.Refinement(rewrite(ast.from), ast.filter, annotations)
    case "Suspend":
      return new AST.Suspend(() => rewrite(ast.f()), annotations)
    case "Transformation":
      // One that lets no secret out, such as a class, keeps its shape. Any other, such as `parseJson`, is sealed whole.
      return letsSecretOut(ast)
        ? sealWhole(ast)
        : new AST.Transformation(rewrite(ast.from), ast.to, ast.transformation, annotations)
    default:
      return ast
  }
}

const rewritten = new WeakMap<AST.AST, Schema.Schema<any, any> | undefined>()

const rewriteOnce = ({ ast }: Schema.Schema<any, any>): Schema.Schema<any, any> | undefined => {
  if (!rewritten.has(ast)) rewritten.set(ast, hasSecret(ast) ? Schema.make(rewrite(ast)) : undefined)
  return rewritten.get(ast)
}

export const holdsSecret = (schema: Schema.Schema<any, any> | undefined): boolean =>
  schema !== undefined && rewriteOnce(schema) !== undefined

export const keepingSecrets = (schema: Schema.Schema<any, any>): Schema.Schema<any, any> =>
  rewriteOnce(schema) ?? schema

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

/** A recursive schema has no end, and shows all that it holds within a few rounds. */
const MAX_RECURSION = 3

/** How many places of a schema's decoded form hold a secret. */
const countSecrets = (ast: AST.AST, rounds = MAX_RECURSION): number => {
  const sum = (parts: ReadonlyArray<AST.AST>) => parts.reduce((all, part) => all + countSecrets(part, rounds), 0)
  switch (ast._tag) {
    case "Declaration":
      return isRedacted(ast) ? 1 : sum(ast.typeParameters)
    case "TupleType":
      return sum([...ast.elements, ...ast.rest].map(({ type }) => type))
    case "TypeLiteral":
      return sum([...ast.propertySignatures, ...ast.indexSignatures].map(({ type }) => type))
    case "Union":
      return sum(ast.types)
    case "Refinement":
      return sum([ast.from])
    case "Transformation":
      return sum([ast.to])
    case "Suspend":
      return rounds === 0 ? 0 : countSecrets(ast.f(), rounds - 1)
    default:
      return 0
  }
}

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
      return countSecrets(ast.to) > countSecrets(ast.from)
        ? sealWhole(ast)
        : new AST.Transformation(rewrite(ast.from), ast.to, ast.transformation, annotations)
    default:
      return ast
  }
}

const rewritten = new WeakMap<AST.AST, Schema.Schema<any, any> | undefined>()

const rewriteOnce = ({ ast }: Schema.Schema<any, any>): Schema.Schema<any, any> | undefined => {
  if (!rewritten.has(ast)) rewritten.set(ast, countSecrets(ast) > 0 ? Schema.make(rewrite(ast)) : undefined)
  return rewritten.get(ast)
}

export const holdsSecret = (schema: Schema.Schema<any, any> | undefined): boolean =>
  schema !== undefined && rewriteOnce(schema) !== undefined

export const keepingSecrets = (schema: Schema.Schema<any, any>): Schema.Schema<any, any> =>
  rewriteOnce(schema) ?? schema

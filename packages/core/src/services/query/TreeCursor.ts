/**
 * The text of a subscription's cursor. It names no child: a child is known by its *key*, the position of its `ChildStarted`
 * in its parent, and one entry stands for all the neighbours that are as far as it is. So a cursor grows with what has
 * changed, and not with the number of open children.
 */
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { InvalidInput } from "../../kernel/Errors.ts"
import { tokenCodec } from "./Token.ts"

/** How far a subscriber is with a run and its descendants. */
export interface Progress {
  /** Of the last event that was given. */
  readonly position: number
  /** The run will never record the end of a child whose key is lower. */
  readonly leftBefore: number
  /** Its parent has recorded its end, and only its descendants are still followed. */
  readonly isClosed: boolean
  /** Each entry also stands for the children between it and the next, which the run's log tells. */
  readonly hasRanges: boolean
  /** By key. `null` is a child that was left, and has been given to its end. */
  readonly children: Iterable<readonly [key: number, progress: Progress | null]>
}

/** What the latest release wrote: for each run its position, its parent and its depth. */
export type Places = ReadonlyMap<string, readonly [position: number, parent: string | null, depth: number]>

export type Cursor = { readonly runId: string } & ({ readonly progress: Progress } | { readonly places: Places })

type Packed = number | readonly [number, number, number, ReadonlyArray<readonly [number, Packed | null]>]

const CLOSED = 1
const RANGES = 2
const Whole = Schema.NonNegativeInt
const Packed: Schema.Schema<Packed> = Schema.suspend(() =>
  Schema.Union(Whole, Schema.Tuple(Whole, Whole, Whole, Schema.Array(Schema.Tuple(Whole, Schema.NullOr(Packed)))))
)

const token = tokenCodec(
  "a cursor of an event",
  Schema.Union(
    Schema.Tuple(Schema.String, Packed),
    Schema.ReadonlyMap({ key: Schema.String, value: Schema.Tuple(Whole, Schema.NullOr(Schema.String), Whole) })
  )
)

const texts = new WeakMap<Progress, string>()

/** The JSON of the packed form. Two runs that are equally far have the same text. */
export const textOf = (progress: Progress | null): string => {
  if (progress === null) return "null"
  const known = texts.get(progress)
  if (known !== undefined) return known
  const { position, leftBefore, isClosed, hasRanges } = progress
  const children = Array.from(progress.children, ([key, child]) => `[${key},${textOf(child)}]`)
  if (children.length === 0 && !isClosed) return String(position)
  const text = `[${position},${leftBefore},${(isClosed ? CLOSED : 0) + (hasRanges ? RANGES : 0)},[${children.join()}]]`
  texts.set(progress, text)
  return text
}

const unpack = (packed: Packed): Progress => {
  const [position, leftBefore, flags, children] = typeof packed === "number" ? [packed, 0, 0, []] : packed
  return {
    position,
    leftBefore,
    isClosed: (flags & CLOSED) > 0,
    hasRanges: (flags & RANGES) > 0,
    children: children.map(([key, child]) => [key, child === null ? null : unpack(child)] as const)
  }
}

export const encodeCursor = (runId: string, progress: Progress): string =>
  Buffer.from(`[${JSON.stringify(runId)},${textOf(progress)}]`).toString("base64url")

export const startOf = (runId: string, after: string | undefined): Either.Either<Cursor, InvalidInput> =>
  after === undefined
    ? Either.right({ runId, progress: unpack(0) })
    : Either.flatMap(token.decode(after), (read): Either.Either<Cursor, InvalidInput> => {
        if ("get" in read && read.get(runId)?.[1] === null) return Either.right({ runId, places: read })
        if (!("get" in read) && read[0] === runId) return Either.right({ runId, progress: unpack(read[1]) })
        return Either.left(new InvalidInput({ message: "`after` is a cursor of another run's events" }))
      })

/** The routes under /api. Ids travel in the query, where `..` and `/` are only text. */
import * as HttpRouter from "@effect/platform/HttpRouter"
import * as HttpServerRequest from "@effect/platform/HttpServerRequest"
import * as HttpServerResponse from "@effect/platform/HttpServerResponse"
import { defaultLimits, InvalidInput, RunQuery, UnsupportedFormat } from "@runfold/core"
import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import { withoutSecrets } from "../views/Secrets.ts"
import { ActionSchema, makeActions } from "./Actions.ts"
import { makeGraphs } from "./Graphs.ts"
import { refusal } from "./Guard.ts"
import { makeLogCache } from "./LogCache.ts"
import type { Answers, Slice } from "./Protocol.ts"
import { eventDetail, eventLine } from "./views/Events.ts"
import { graphView } from "./views/Graph.ts"
import { runView, timeOf } from "./views/Run.ts"
import { stepDetail, stepRow } from "./views/Steps.ts"
import { descendantAt, type WaterfallRow, waterfall } from "./Waterfall.ts"

const RUNS_PER_PAGE = 50
const MAX_ROWS = 200
const MAX_UNFOLDED = 20
/** A payload at the engine's limit, quoted once more as JSON. */
const MAX_BODY_BYTES = 2 * defaultLimits.maxValueBytes

const { optional, String: Text, Struct } = Schema
const whole = (min: number, max = Number.MAX_SAFE_INTEGER) =>
  Schema.NumberFromString.pipe(Schema.int(), Schema.between(min, max))

const Status = Schema.Literal("pending", "running", "paused", "completed", "failed", "cancelled", "terminated")
const place = { run: Text, at: optional(whole(1)) }
const range = { from: whole(0), count: whole(0, MAX_ROWS) }

const STATUS_CODES: Readonly<Record<string, number>> = {
  InvalidInput: 400,
  RunNotFound: 404,
  StoreCorrupt: 500,
  UnsupportedFormat: 500,
  StoreUnavailable: 503
}

interface Failure {
  readonly _tag: string
  readonly message: string
}

const malformed = (error: ParseResult.ParseError): InvalidInput => {
  const [issue] = ParseResult.ArrayFormatter.formatErrorSync(error)
  return new InvalidInput({ message: `Bad ${issue?.path.join(".") || "request"}: ${issue?.message}` })
}

/** Decoding throws on a value that a newer Runfold stored. */
const newerFormat = (defect: unknown) =>
  defect instanceof UnsupportedFormat ? Option.some(Effect.fail(defect)) : Option.none()

const respond = <R>(answer: Effect.Effect<unknown, Failure, R>) =>
  Effect.match(Effect.catchSomeDefect(Effect.interruptible(answer), newerFormat), {
    onSuccess: (body) => HttpServerResponse.unsafeJson(body),
    onFailure: (error) => refusal(STATUS_CODES[error._tag] ?? 409, error.message)
  })

const get = <Name extends keyof Answers, A, I extends Record<string, string | ReadonlyArray<string> | undefined>>(
  name: Name,
  parameters: Schema.Schema<A, I>,
  answer: (parameters: A) => Effect.Effect<Answers[Name], Failure>
) =>
  HttpRouter.makeRoute(
    "GET",
    `/api/${name}`,
    HttpServerRequest.schemaSearchParams(parameters).pipe(Effect.mapError(malformed), Effect.flatMap(answer), respond)
  )

const slice = <A, B>(all: ReadonlyArray<A>, wanted: number, count: number, view: (item: A) => B): Slice<B> => {
  const from = Math.max(0, Math.min(wanted, all.length - count))
  return { total: all.length, from, items: all.slice(from, from + count).map(view) }
}

const matching = (text: string) => {
  const wanted = text.trim().toLowerCase()
  return ({ step: { ref, status } }: WaterfallRow) =>
    status === wanted || ref.stepId.toLowerCase().includes(wanted) || ref.nodeName.toLowerCase().includes(wanted)
}

const readAction = HttpServerRequest.schemaBodyJson(ActionSchema).pipe(
  HttpServerRequest.withMaxBodySize(Option.some(MAX_BODY_BYTES)),
  Effect.mapError((error) =>
    error._tag === "ParseError"
      ? malformed(error)
      : new InvalidInput({ message: `The request must be JSON of at most ${MAX_BODY_BYTES} bytes` })
  )
)

export const apiRoutes = Effect.gen(function* () {
  const query = yield* RunQuery
  const logs = yield* makeLogCache
  const graphs = yield* makeGraphs
  const perform = yield* makeActions(logs)

  const snapshotAt = ({ run, at }: { readonly run: string; readonly at?: number | undefined }) =>
    Effect.zipWith(logs.read(run), Clock.currentTimeMillis, (log, now) => {
      const snapshot = log.at(at)
      return { log, snapshot, now, time: timeOf(snapshot, now) }
    })

  const filter = { status: optional(Status), workflow: optional(Text), id: optional(Text), top: optional(Text) }
  const runs = get("runs", Struct({ ...filter, after: optional(Text) }), ({ id, top, ...rest }) =>
    query.list({ ...rest, idPrefix: id, parentRunId: top === undefined ? undefined : null, limit: RUNS_PER_PAGE })
  )

  const run = get("run", Struct(place), (place) =>
    Effect.gen(function* () {
      const { snapshot, now } = yield* snapshotAt(place)
      return runView(snapshot, yield* logs.notUndone(snapshot), now)
    })
  )

  const open = optional(Schema.ArrayEnsure(Text).pipe(Schema.maxItems(MAX_UNFOLDED)))
  const sought = { step: optional(Text), in: optional(Text), seen: optional(whole(0)) }
  const steps = get("steps", Struct({ ...place, ...range, ...sought, open, match: optional(Text) }), (asked) =>
    Effect.gen(function* () {
      const { snapshot, time } = yield* snapshotAt(asked)
      const all = yield* waterfall(logs, snapshot, new Set(asked.open))
      const entries = asked.match === undefined ? all : all.filter(matching(asked.match))
      const stepId = asked.step ?? (asked.at === undefined ? undefined : eventLine(snapshot.event).stepId)
      const isSought = ({ step, snapshot }: WaterfallRow) =>
        step.ref.stepId === stepId && snapshot.state.created.runId === (asked.in ?? asked.run)
      const index = Option.getOrUndefined(Arr.findFirstIndex(entries, isSought))
      // The page is about to scroll to a row that it has not seen, so it gets the rows around that one.
      const from = index === undefined || index === asked.seen ? asked.from : index - Math.floor(asked.count / 2)
      return { ...slice(entries, from, asked.count, (entry) => stepRow(entry.snapshot, entry, time)), index }
    })
  )

  const step = get("step", Struct({ ...place, step: Text, in: optional(Text) }), (asked) =>
    Effect.gen(function* () {
      const { snapshot: top, time } = yield* snapshotAt(asked)
      const snapshot = asked.in === undefined ? top : yield* descendantAt(logs, top, asked.in)
      const step = snapshot?.state.steps.get(asked.step)
      return snapshot && step ? stepDetail(snapshot, step, time) : null
    })
  )

  const events = get("events", Struct({ run: Text, ...range }), ({ run, from, count }) =>
    Effect.map(logs.read(run), (log) => slice(log.events, from, count, eventLine))
  )

  const event = get("event", Struct(place), ({ run, at }) =>
    Effect.map(logs.read(run), (log) => eventDetail(log.event(at)))
  )

  const record = get("record", Struct(place), ({ run, at }) =>
    Effect.map(logs.read(run), (log) => withoutSecrets(log.event(at)))
  )

  const graph = get("graph", Struct({ ...place, step: optional(Text) }), (asked) =>
    Effect.gen(function* () {
      const { snapshot, time } = yield* snapshotAt(asked)
      return graphView(yield* graphs.of(snapshot.state.created), snapshot.state, time, asked.step)
    })
  )

  const action = HttpRouter.makeRoute("POST", "/api/action", respond(Effect.flatMap(readAction, perform)))

  return HttpRouter.fromIterable([runs, run, steps, step, events, event, record, graph, action])
})

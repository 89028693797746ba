/** The routes under /api. Ids travel in the query, where `..` and `/` are only text. */
import * as HttpRouter from "@effect/platform/HttpRouter"
import * as HttpServerRequest from "@effect/platform/HttpServerRequest"
import * as HttpServerResponse from "@effect/platform/HttpServerResponse"
import { defaultLimits, InvalidInput, RunControl, RunQuery, UnsupportedFormat } from "@runfold/core"
import { NodeOutput } from "@runfold/graph"
import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import { explain } from "../Failure.ts"
import { ownerTrouble } from "../OwnerHealth.ts"
import { readPrinted } from "../Printed.ts"
import { itemOf } from "../views/FanOut.ts"
import { withoutSecrets } from "../views/Secrets.ts"
import { ActionSchema, makeActions } from "./Actions.ts"
import { makeGraphs } from "./Graphs.ts"
import { refusal } from "./Guard.ts"
import { makeLogCache } from "./LogCache.ts"
import type { Answers } from "./Protocol.ts"
import type { Lacks } from "./Requirements.ts"
import { searchRuns } from "./Search.ts"
import { eventDetail, eventLine } from "./views/Events.ts"
import { graphView } from "./views/Graph.ts"
import { runView, timeOf } from "./views/Run.ts"
import { slice } from "./views/Slice.ts"
import { stepDetail } from "./views/StepDetail.ts"
import { stepRow } from "./views/Steps.ts"
import { descendantAt, type WaterfallRow, waterfall } from "./Waterfall.ts"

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
  PayloadRejected: 422,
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
    onFailure: (error) => refusal(STATUS_CODES[error._tag] ?? 409, explain(error))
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

const matching = (text: string) => {
  const wanted = text.trim().toLowerCase()
  return ({ step: { ref, status } }: WaterfallRow) =>
    status === wanted ||
    ref.stepId.toLowerCase().includes(wanted) ||
    `${ref.nodeName} ${itemOf(ref) ?? ""}`.toLowerCase().includes(wanted)
}

const readAction = HttpServerRequest.schemaBodyJson(ActionSchema).pipe(
  HttpServerRequest.withMaxBodySize(Option.some(MAX_BODY_BYTES)),
  Effect.mapError((error) =>
    error._tag === "ParseError"
      ? malformed(error)
      : new InvalidInput({ message: `The request must be JSON of at most ${MAX_BODY_BYTES} bytes` })
  )
)

export const apiRoutes = Effect.fnUntraced(function* (lacks: Lacks) {
  const query = yield* RunQuery
  const control = yield* RunControl
  const logs = yield* makeLogCache
  const graphs = yield* makeGraphs
  const perform = yield* makeActions(logs, lacks)

  const snapshotAt = ({ run, at }: { readonly run: string; readonly at?: number | undefined }) =>
    Effect.zipWith(logs.read(run), Clock.currentTimeMillis, (log, now) => {
      const snapshot = log.at(at)
      return { log, snapshot, now, time: timeOf(snapshot, now) }
    })

  const token = get("token", Struct({}), () => Effect.succeed(null))

  const filter = { status: optional(Status), workflow: optional(Text), id: optional(Text), top: optional(Text) }
  const runs = get(
    "runs",
    Struct({ ...filter, part: optional(Text), after: optional(Text) }),
    ({ id, top, part, ...rest }) =>
      searchRuns(query, { ...rest, idPrefix: id, parentRunId: top === undefined ? undefined : null }, part)
  )

  const run = get("run", Struct(place), (place) =>
    Effect.gen(function* () {
      const { log, snapshot, now } = yield* snapshotAt(place)
      const { created, owner } = snapshot.state
      const isPresent = snapshot.event === log.event()
      return runView(snapshot, {
        now,
        notUndone: yield* logs.notUndone(snapshot),
        lacks: isPresent ? yield* lacks(created) : undefined,
        ownerTrouble: isPresent && owner ? yield* ownerTrouble({ ...created, owner }) : undefined
      })
    }).pipe(Effect.provideService(RunQuery, query))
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

  const pages = { history: optional(whole(0)), items: optional(whole(0)) }
  const step = get("step", Struct({ ...place, ...pages, step: Text, in: optional(Text) }), (asked) =>
    Effect.gen(function* () {
      const { snapshot: top, time } = yield* snapshotAt(asked)
      const snapshot = asked.in === undefined ? top : yield* descendantAt(logs, top, asked.in)
      const step = snapshot?.state.steps.get(asked.step)
      return snapshot && step ? stepDetail(snapshot, step, time, asked) : null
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

  const printed = get("printed", Struct({ ...place, before: optional(whole(0)) }), ({ run, at, before }) =>
    Effect.gen(function* () {
      const log = yield* logs.read(run)
      const [created, started] = [log.event(1), log.event(at)]
      if (created._tag !== "RunCreated" || !created.transcriptPath || started._tag !== "StepStarted") return null
      return (yield* readPrinted(NodeOutput.fileOf(created.transcriptPath, started), before)) ?? null
    })
  )

  const evict = get("evict", Struct({ run: Text, step: Text }), ({ run, step }) =>
    Effect.zipWith(control.previewEvict(run, step), logs.read(run), ({ stepIds }, log) => ({
      forgets: stepIds.length,
      steps: log.at().state.steps.size
    }))
  )

  const action = HttpRouter.makeRoute("POST", "/api/action", respond(Effect.flatMap(readAction, perform)))

  return HttpRouter.fromIterable([token, runs, run, steps, step, events, event, record, graph, printed, evict, action])
})

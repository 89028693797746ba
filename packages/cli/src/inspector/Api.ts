/** The routes under /api. */
import * as HttpRouter from "@effect/platform/HttpRouter"
import { RunControl, RunQuery } from "@runfold/core"
import { NodeOutput } from "@runfold/graph"
import * as Arr from "effect/Array"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { ownerTrouble } from "../OwnerHealth.ts"
import { readPrinted } from "../Printed.ts"
import { itemOf } from "../views/FanOut.ts"
import { withoutSecrets } from "../views/Secrets.ts"
import { ActionSchema, makeActions } from "./Actions.ts"
import { makeFeedCache } from "./FeedCache.ts"
import { makeGraphs } from "./Graphs.ts"
import { makeLogCache } from "./LogCache.ts"
import type { Lacks } from "./Requirements.ts"
import { get, postAction, whole } from "./Routes.ts"
import { makeRunList, BulkSchema } from "./RunList.ts"
import { makeScheduleList, ScheduleActionSchema } from "./ScheduleList.ts"
import { eventDetail, eventLine } from "./views/Events.ts"
import { graphView } from "./views/Graph.ts"
import { runView, timeOf } from "./views/Run.ts"
import { slice } from "./views/Slice.ts"
import { stepDetail } from "./views/StepDetail.ts"
import { stepRow } from "./views/Steps.ts"
import { descendantAt, type WaterfallRow, waterfall } from "./Waterfall.ts"

const MAX_ROWS = 200
const MAX_UNFOLDED = 20
const QUOTAS_PER_PAGE = 20
const PERMITS_PER_QUOTA = 10

const { optional, String: Text, Struct } = Schema

const place = { run: Text, at: optional(whole(1)) }
const range = { from: whole(0), count: whole(0, MAX_ROWS) }

const matching = (text: string) => {
  const wanted = text.trim().toLowerCase()
  return ({ step: { ref, status } }: WaterfallRow) =>
    status === wanted ||
    ref.stepId.toLowerCase().includes(wanted) ||
    `${ref.nodeName} ${itemOf(ref) ?? ""}`.toLowerCase().includes(wanted)
}

export const apiRoutes = Effect.fnUntraced(function* (lacks: Lacks) {
  const query = yield* RunQuery
  const control = yield* RunControl
  const logs = yield* makeLogCache
  const emitted = yield* makeFeedCache
  const graphs = yield* makeGraphs
  const perform = yield* makeActions(logs, lacks)

  const runList = yield* makeRunList
  const schedules = yield* makeScheduleList

  const snapshotAt = ({ run, at }: { readonly run: string; readonly at?: number | undefined }) =>
    Effect.zipWith(logs.read(run), Clock.currentTimeMillis, (log, now) => {
      const snapshot = log.at(at)
      return { log, snapshot, now, time: timeOf(snapshot, now) }
    })

  const token = get("token", Struct({}), () => Effect.succeed(null))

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

  const source = { run: Text, step: Text, feed: Text, generation: whole(1) }
  const feed = get("feed", Struct(source), ({ run, step: stepId, ...rest }) =>
    Effect.flatMap(logs.read(run), (log) => emitted(run, log, { ...rest, stepId }))
  )

  const quotaFilter = Struct({ name: optional(Text), key: optional(Text), after: optional(Text) })
  const quotas = get("quotas", quotaFilter, (filter) =>
    Effect.map(query.quotas({ ...filter, limit: QUOTAS_PER_PAGE, waiters: PERMITS_PER_QUOTA }), (page) => ({
      ...page,
      quotas: page.quotas.map(({ holders, ...quota }) => ({
        ...quota,
        holders: holders.slice(0, PERMITS_PER_QUOTA),
        holdersTotal: holders.length
      }))
    }))
  )

  const action = postAction(Schema.Union(ActionSchema, BulkSchema, ScheduleActionSchema), (request) => {
    if (request._tag === "Bulk") return runList.perform(request)
    return request._tag === "Schedule" ? schedules.perform(request) : perform(request)
  })

  return HttpRouter.fromIterable([
    ...runList.routes,
    ...schedules.routes,
    token,
    run,
    steps,
    step,
    events,
    event,
    record,
    graph,
    printed,
    evict,
    feed,
    quotas,
    action
  ])
})

/** The stored schedules, and what their buttons do. */
import { Schedules, type ScheduleView } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { ActionResult, Schedule, ScheduleRequest } from "./Protocol.ts"
import { type Failure, get } from "./Routes.ts"
import { notation } from "./views/BoundedText.ts"

const PAGE = 50

export const ScheduleActionSchema: Schema.Schema<ScheduleRequest> = Schema.Struct({
  _tag: Schema.Literal("Schedule"),
  name: Schema.String,
  verb: Schema.Literal("pause", "unpause", "trigger", "remove")
})

const withoutInput = ({ input: _input, ...schedule }: ScheduleView): Schedule => schedule

export const makeScheduleList = Effect.map(Schedules, (schedules) => {
  const text = Schema.optional(Schema.String)
  const list = get("schedules", Schema.Struct({ name: text, after: text }), ({ name, after }) =>
    Effect.map(schedules.list({ namePrefix: name, after, limit: PAGE }), (page) => ({
      ...page,
      schedules: page.schedules.map(withoutInput)
    }))
  )

  const one = get("schedule", Schema.Struct({ name: Schema.String }), ({ name }) =>
    Effect.zipWith(schedules.get(name), schedules.ticks(name, { limit: PAGE }), (schedule, ticks) => ({
      ...withoutInput(schedule),
      input: notation(schedule.input),
      ticks
    }))
  )

  const perform = ({ name, verb }: ScheduleRequest): Effect.Effect<ActionResult, Failure> => {
    switch (verb) {
      case "pause":
        return Effect.as(schedules.pause(name), { message: `Paused schedule ${name}` })
      case "unpause":
        return Effect.as(schedules.unpause(name), { message: `Schedule ${name} goes on with its next tick` })
      case "trigger":
        return Effect.map(schedules.trigger(name), ({ runId }) => ({
          runId,
          message: `Queued run ${runId} for a worker`
        }))
      case "remove":
        return Effect.map(schedules.remove(name), ({ removed }) => ({
          message: removed ? `Removed schedule ${name}` : `Schedule ${name} had been removed already`,
          pending: !removed
        }))
    }
  }

  return { routes: [list, one], perform }
})

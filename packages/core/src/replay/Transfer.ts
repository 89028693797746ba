/** Moves a run tree out of a store and into another. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Definition, Definitions, Deployments } from "../services/definitions/Definitions.ts"
import { knownId } from "../services/Engine.ts"
import { orMissing } from "../services/Cascades.ts"
import { RunIdConflict } from "../kernel/Errors.ts"
import type { RunEvent } from "../kernel/log/Event.ts"
import { fold } from "../kernel/log/Fold.ts"
import { EFFECT_RUNNER, runIdOf, streamIdOf } from "../kernel/log/Index.ts"
import { placeEvents } from "../kernel/log/Place.ts"
import { addressOf } from "../store/Notices.ts"
import { readHeader } from "../store/Paging.ts"
import { readEvents, RunLog } from "../store/RunLog.ts"
import type { Env } from "../Env.ts"
import { type Exported, exportLines } from "./ExportFile.ts"
import { InvalidExport } from "./Replay.ts"

/** A child is read after its parent, so it has at least all that the parent has recorded of it. */
export const exportTree = (env: Env, definitions: Definitions["Type"], runId: string) =>
  Effect.gen(function* () {
    yield* knownId(env, runId)
    const runIds = new Set([runIdOf((yield* addressOf(env, runId)).header.root)])
    const runs = new Map<string, Array<string>>()
    const pinned = new Map<string, Option.Option<Definition>>()
    for (const id of runIds) {
      const events: Array<RunEvent> = []
      const records: Array<string> = []
      const read = readEvents(env.store, id, { after: 0 }, (event, record) => events.push(event) + records.push(record))
      if ((yield* runs.size === 0 ? read : orMissing(read)) === undefined) continue
      runs.set(id, records)
      const { created, children } = fold(events)
      for (const childRunId of children.keys()) runIds.add(childRunId)
      const key = JSON.stringify([created.workflow, created.version])
      if (created.runner === EFFECT_RUNNER || pinned.has(key)) continue
      pinned.set(
        key,
        yield* Effect.catchTag(
          Effect.asSome(definitions.getDefinition(created.workflow, created.version)),
          "WorkflowNotFound",
          () => Effect.succeedNone
        )
      )
    }
    return exportLines([...pinned.values()].flatMap(Option.toArray), runs)
  })

/** Descendants are staged held and the top run comes last, so an import that is cut off starts nothing and can be repeated. */
export const importTree = (env: Env, deployments: Deployments["Type"], { definitions, runs }: Exported) =>
  Effect.gen(function* () {
    const states = runs.map(fold)
    for (const [index, { created }] of states.entries()) {
      const header = yield* readHeader(env.store, streamIdOf(created.runId))
      const isStaged = index > 0 && header?.incarnation === created.nonce && header.held
      if (header && !isStaged) return yield* new RunIdConflict({ runId: created.runId, workflow: header.name })
    }
    for (const definition of definitions) {
      yield* Effect.catchIf(
        deployments.deploy(definition, { activate: false }),
        (error) =>
          error._tag === "InvalidInput" || error._tag === "InvalidDefinition" || error._tag === "LimitExceeded",
        ({ message }) => new InvalidExport({ message })
      )
    }
    let runId = ""
    for (const events of runs.toReversed()) {
      const { created, position, turn } = fold(events)
      const imported = placeEvents([{ _tag: "RunImported", at: env.now() }], position, turn)
      const { state } = yield* Effect.catchTag(
        RunLog.create(env, [...events, ...imported], { dueAt: null }),
        "RunNotFound",
        Effect.die
      )
      runId = created.runId
      if (state.created.nonce !== created.nonce)
        return yield* new RunIdConflict({ runId, workflow: state.created.workflow })
    }
    return { runId, runs: runs.length }
  })

/**
 * The commits of one trial. Run ids and the grouping of events into commits can differ between trials, so a crash point
 * is named by an event: its run's place in the tree, its tag, its step, and how many like it came before.
 */
import type { AppendRequest, EventStoreService } from "@runfold/core"
import * as Effect from "effect/Effect"
import { type EventTest, eventsOf, type Moment, type Recorded, runIdOf } from "../rig/Link.ts"

export interface CrashPoint {
  readonly moment: Moment
  /** Which of the clean run's commits, from 1. */
  readonly commit: number
  /** The last event of that commit, such as `StepCompleted "charge"`. */
  readonly event: string
  /** Which of the events of that description, from 1. */
  readonly occurrence: number
}

export class Commits {
  readonly store: EventStoreService
  readonly landed: Array<AppendRequest> = []
  /** For each child, the steps that lead to it from the top run. */
  private readonly paths = new Map<string, string>()

  constructor(store: EventStoreService) {
    const append = (request: AppendRequest) =>
      Effect.tap(store.append(request), () => void (request.records.length > 0 && this.landed.push(request)))
    this.store = { ...store, append }
  }

  /** A step's id, after those of the steps that started its run: `ship > label`. */
  pathOf(runId: string, stepId: string): string {
    const path = this.paths.get(runId)
    return path === undefined ? stepId : `${path} > ${stepId}`
  }

  /** Call it on a child's first event before any other of that child's. */
  private describe(event: Recorded, request: AppendRequest): string {
    if (event._tag === "RunCreated" && event.parent) {
      this.paths.set(event.runId, this.pathOf(event.parent.runId, event.parent.stepId))
    }
    const runId = runIdOf(request)
    if ("stepId" in event) return `${event._tag} ${JSON.stringify(this.pathOf(runId, event.stepId))}`
    const path = this.paths.get(runId)
    return path === undefined ? event._tag : `${event._tag} in child ${JSON.stringify(path)}`
  }

  crashPoints(): Array<CrashPoint> {
    const counts = new Map<string, number>()
    return this.landed.flatMap((request, index) => {
      const named = eventsOf(request).map((found) => {
        const event = this.describe(found, request)
        counts.set(event, (counts.get(event) ?? 0) + 1)
        return { commit: index + 1, event, occurrence: counts.get(event) ?? 0 }
      })
      return named.slice(-1).flatMap((point) => (["before", "after"] as const).map((moment) => ({ moment, ...point })))
    })
  }

  isAt(point: CrashPoint): EventTest {
    let seen = 0
    return (event, request) => this.describe(event, request) === point.event && ++seen === point.occurrence
  }
}

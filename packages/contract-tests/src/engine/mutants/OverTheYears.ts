/** Engines that go wrong across generations, or when the code under a run changes. */
import type { AppendRequest } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { eventOf, eventsOf, type Recorded } from "../../rig/Link.ts"
import * as Changing from "../rules/Changing.ts"
import * as Continuing from "../rules/Continuing.ts"
import { misreads, miswrites, mutant, type Mutation } from "./Mutation.ts"

const miswritesWith = (tag: Recorded["_tag"], change: (request: AppendRequest) => Partial<AppendRequest>): Mutation =>
  miswrites((request) =>
    eventsOf(request).some(({ _tag }) => _tag === tag) ? { ...request, ...change(request) } : request
  )

const withoutInPatch = (field: string) => (request: AppendRequest) => ({
  patch: Object.fromEntries(Object.entries(request.patch ?? {}).filter(([name]) => name !== field))
})

const continuing = [
  mutant("a history holds only the latest generation", [Continuing.generationsAreOneRun], {
    query: ({ query }) => ({
      history: (runId) =>
        Stream.flatMap(Stream.runCollect(query.history(runId)), (events) =>
          query.history(runId, { after: [...events].findLast(({ _tag }) => _tag === "RunContinued")?.position })
        )
    })
  }),
  mutant(
    "a continuation drops unread signals",
    [Continuing.signalsCrossGenerations],
    misreads(({ _tag }) => _tag === "RunContinued" && { unread: [] })
  ),
  mutant(
    "a continuation forgets the ids of signals",
    [Continuing.signalsCrossGenerations],
    misreads(({ _tag }) => _tag === "RunContinued" && { signalIds: [] })
  ),
  mutant(
    "a load reads every generation",
    [Continuing.loadsOneGeneration],
    misreads(() => ({ bookmark: undefined }))
  ),
  mutant("a run's children are those of its latest generation", [Continuing.leftChildrenStayInTheTree], {
    query: ({ query }) => ({
      children: (runId) =>
        Effect.zipWith(query.children(runId), query.get(runId), (all, { children }) =>
          all.filter((child) => children.includes(child.runId))
        )
    })
  }),
  mutant(
    "a timer wakes a day late",
    [Continuing.sleepsUntilADate],
    miswritesWith("RunPaused", ({ patch }) => ({ patch: { ...patch, dueAt: (patch?.dueAt ?? 0) + 86_400_000 } }))
  ),
  mutant("every wake replays from the top", [Continuing.wakesReadOnlyTheTail], { settings: { warmRuns: 0 } }),
  mutant(
    "a run in memory overlooks an evict",
    [Continuing.warmRunsFollowTheLog],
    misreads(({ _tag }) => _tag === "RunReopened" && { _tag: "RunLabelled", labels: {} })
  )
]

const changing = [
  mutant(
    "a patch leaves no mark",
    [Changing.patchesSplitHistories],
    misreads(({ _tag }) => _tag === "PatchApplied" && { name: "another" })
  ),
  mutant("a dry run upgrades", [Changing.upgradesWhatFits], {
    control: ({ control }) => ({ upgrade: (runs, options) => control.upgrade(runs, { ...options, dryRun: false }) })
  }),
  mutant(
    "an upgraded run stays with the old workers",
    [Changing.upgradesWhatFits],
    miswritesWith("RunUpgraded", withoutInPatch("route"))
  ),
  mutant(
    "an upgrade lands at any version",
    [Changing.upgradesNothingUnchecked],
    miswritesWith("RunUpgraded", () => ({ expect: { _tag: "Open" } }))
  ),
  mutant(
    "an upgrade leaves a stalled owner its turn",
    [Changing.upgradeFencesTheOldCode],
    miswritesWith("RunUpgraded", ({ records }) => ({
      records: records.map((record) =>
        eventOf(record)._tag === "TurnReleased"
          ? JSON.stringify({ ...eventOf(record), _tag: "RunLabelled", labels: {} })
          : record
      )
    }))
  ),
  mutant(
    "an upgrade does not look for compensations",
    [Changing.upgradeKeepsDebts],
    misreads((event) => "compensable" in event && { compensable: undefined })
  ),
  mutant("a fork keeps its original's version", [Changing.forkTakesItsVersion], {
    control: ({ control }) => ({ fork: (runId, options) => control.fork(runId, { ...options, version: undefined }) })
  }),
  mutant(
    "a blocked run is listed as any paused one",
    [Changing.badDeployBlocks],
    miswritesWith("RunBlocked", ({ patch }) => ({ patch: { ...patch, status: "paused" } }))
  ),
  mutant("a worker that starts does not try blocked runs", [Changing.badDeployBlocks], {
    store: (store, { worker }) => ({
      list: (filter) =>
        worker && filter.limit > 200 && filter.status?.join() === "blocked" ? Effect.succeed([]) : store.list(filter)
    })
  }),
  mutant(
    "an upgrade does not wake a blocked run",
    [Changing.cancelWaitsForCode],
    miswritesWith("RunUpgraded", withoutInPatch("wakeAt"))
  ),
  mutant("compensate only answers", [Changing.compensatesOnRequest], {
    control: ({ engine, control }) => ({
      compensate: (runId) => (runId === "long" ? engine.resume(runId) : control.compensate(runId))
    })
  })
]

export const overTheYears = [...continuing, ...changing]

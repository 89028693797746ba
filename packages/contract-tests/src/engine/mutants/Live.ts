/** Engines whose feeds, states or waiting senders go wrong. */
import type { AppendRequest, FeedOptions } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as Feeds from "../rules/Feeds.ts"
import * as States from "../rules/States.ts"
import { misreads, miswrites, mutant, type Mutation } from "./Mutation.ts"

const isFeed = ({ streamId }: Pick<AppendRequest, "streamId">): boolean => streamId.startsWith("feed/")

const rewritesFeeds = (change: (record: Record<string, unknown>) => object): Mutation =>
  miswrites((request) =>
    isFeed(request)
      ? { ...request, records: request.records.map((text) => JSON.stringify(change(JSON.parse(text)))) }
      : request
  )

const readsFeedsWith = (change: FeedOptions): Mutation => ({
  query: ({ query }) => ({ feed: (runId, feed, options) => query.feed(runId, feed, { ...options, ...change }) })
})

export const live = [
  mutant(
    "a feed is always read from its start",
    [Feeds.readersFollowAndReconnect],
    readsFeedsWith({ after: undefined })
  ),
  mutant("a reader stops once it has caught up", [Feeds.readersFollowAndReconnect], readsFeedsWith({ follow: false })),
  mutant("a step completes before its chunks are stored", [Feeds.chunksComeBeforeTheResult], {
    store: (store) => ({
      append: (request) =>
        isFeed(request)
          ? Effect.as(Effect.forkDaemon(Effect.delay(store.append(request), 1000)), 1)
          : store.append(request)
    })
  }),
  mutant(
    "feeds are appended to at any version",
    [Feeds.replacedOwnersAddNothing],
    miswrites((request) =>
      isFeed(request) && request.expect._tag === "Exact" ? { ...request, expect: { _tag: "Open" } } : request
    )
  ),
  mutant("a batch whose answer was lost is added again", [Feeds.chunksComeBeforeTheResult], {
    store: (store) => ({
      append: (request) =>
        Effect.catchTag(store.append(request), "AppendConflict", (conflict) =>
          isFeed(request)
            ? Effect.zipRight(Effect.ignore(store.append({ ...request, expect: { _tag: "Open" } })), conflict)
            : conflict
        )
    })
  }),
  mutant(
    "a new owner does not know what had been emitted",
    [Feeds.secondRunsReset],
    misreads((event) => event._tag === "FeedOpened" && { step: "none" })
  ),
  mutant("a purge leaves the feeds", [Feeds.feedsGoWithTheirRun], {
    store: (store) => ({ remove: (stream) => (isFeed(stream) ? Effect.void : store.remove(stream)) })
  }),
  mutant(
    "a fork gets the whole feed",
    [Feeds.feedsGoWithTheirRun],
    rewritesFeeds((record) => ({ ...record, logPosition: 1 }))
  ),
  mutant("a feed has no limit", [Feeds.feedsAreBoundedAndSealed], { settings: { limits: {} } }),
  mutant(
    "a feed knows no generations",
    [Feeds.feedsSpanGenerations],
    rewritesFeeds((record) => ({ ...record, generation: 1 }))
  ),

  mutant(
    "replay publishes again",
    [States.statesAreTheLatest],
    misreads((event) => event._tag === "StatePublished" && { after: 0 })
  ),
  mutant("a state is found by reading the whole log", [States.statesCostLittle], {
    query: ({ query }) => ({
      state: (runId, ...rest) => Effect.zipRight(Stream.runDrain(query.history(runId)), query.state(runId, ...rest))
    })
  }),
  mutant("`wait` is ignored", [States.sendersCanWait, States.waitingSendersHearOfFailure], {
    control: ({ control }) => ({
      signal: (runId, signal, payload, options) => control.signal(runId, signal, payload, { ...options, wait: false })
    })
  }),
  mutant(
    "`wait` answers only when the whole run has paused",
    [States.sendersCanWait],
    misreads((event) => event._tag === "SignalReceived" && { awaited: false })
  )
]

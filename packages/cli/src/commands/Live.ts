/** The commands that print what a run shows of itself: its feeds and its states. */
import { type FeedItem, RunQuery } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import { usage } from "../Failure.ts"
import type { Command } from "../Main.ts"
import { Output } from "../terminal/Output.ts"
import * as Text from "../terminal/Text.ts"
import { reading } from "../wiring/Engine.ts"
import { findRun } from "./Ids.ts"

/** Text is printed as it comes, so that tokens read as a sentence. Any other chunk gets a line. */
const feedPrinter = (showsFeeds: boolean) => {
  let source: string | undefined
  let isMidLine = false
  const newLine = () => (isMidLine ? "\n" : "")
  const print = (text: string) => {
    if (text !== "") isMidLine = !text.endsWith("\n")
    return text
  }
  const item = (item: FeedItem): string => {
    const from = Text.inline(showsFeeds ? `${item.feed}, step ${item.stepId}` : `step ${item.stepId}`)
    if (item._tag === "Reset") return print(`${newLine()}[${from} runs again: what it had emitted is void]\n`)
    const next = JSON.stringify([item.feed, item.stepId, item.generation])
    const heading = next === source ? "" : print(newLine() + (showsFeeds ? `[${from}]\n` : ""))
    source = next
    return (
      heading +
      print(typeof item.chunk === "string" ? Text.block(item.chunk) : `${newLine()}${Text.json(item.chunk)}\n`)
    )
  }
  return { item, end: newLine }
}

export const feed = (
  id: string,
  name: string | undefined,
  options: { readonly after?: string; readonly follow: boolean }
): Command =>
  Effect.gen(function* () {
    const [query, printer] = [yield* RunQuery, yield* Output]
    const runId = yield* findRun(id)
    const { after, follow } = options
    const items =
      name === undefined ? query.feeds(runId, { after, follow }) : query.feed(runId, name, { after, follow })
    const plain = feedPrinter(name === undefined)
    const text = printer.json ? (item: FeedItem) => `${Text.json(item)}\n` : plain.item
    let isEmpty = true
    yield* Stream.runForEachChunk(items, (chunk) => {
      isEmpty = false
      return printer.out.text(Array.from(chunk, text).join(""))
    }).pipe(Effect.ensuring(Effect.suspend(() => printer.out.text(plain.end()))), Effect.raceFirst(printer.out.closed))
    if (isEmpty && after === undefined) {
      printer.note(
        `Run ${Text.inline(runId)} has emitted nothing${name === undefined ? "" : ` to ${Text.quote(name)}`}.`
      )
    }
  }).pipe(Effect.provide(reading))

export const state = (id: string, name: string, { at }: { readonly at?: number }): Command =>
  Effect.gen(function* () {
    const runId = yield* findRun(id)
    const found = yield* (yield* RunQuery).state(runId, name, { at })
    if (Option.isNone(found)) {
      const when = at === undefined ? "" : ` by event ${at}`
      return yield* usage(`Run ${Text.quote(runId)} has published no state ${Text.quote(name)}${when}`)
    }
    return yield* (yield* Output).result(found.value, () => [Text.value(found.value)])
  }).pipe(Effect.provide(reading))

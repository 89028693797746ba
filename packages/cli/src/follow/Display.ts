/** Shows a tree's progress until the scope closes: a live tree on a terminal, else plain lines. */
import type { RunEvent } from "@runfold/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { type Channel, Output, type Printer } from "../terminal/Output.ts"
import { treeLines, REDRAW_MS, heading } from "./TreeLines.ts"
import { plainLine } from "./PlainLines.ts"
import type { RunNode, RunTree } from "./RunTree.ts"

export interface Display {
  readonly onEvent: (run: RunNode, event: RunEvent) => void
  /** Leaves the screen to a question until the scope closes. */
  readonly suspend: Effect.Effect<void, never, Scope.Scope>
}

/** For each run, the position up to which an earlier command has printed it. */
export type Positions = ReadonlyMap<string, number>

const plainLines = (channel: Channel, printed: Positions): Display => ({
  onEvent: (run, event) => {
    if (event.position <= (printed.get(run.runId) ?? 0)) return
    const line = plainLine(run, event)
    if (line !== undefined) channel.write(line)
  },
  suspend: Effect.void
})

/** The final tree stays in the scrollback, so it may be taller than the screen. */
const FINAL_HEIGHT = 200

const liveTree = (tree: RunTree, printer: Printer) =>
  Effect.gen(function* () {
    const [{ createLogUpdate }, { default: truncate }] = yield* Effect.promise(() =>
      Promise.all([import("log-update"), import("cli-truncate")])
    )
    const channel = printer.progress
    const { paint, stream } = channel
    // A hidden cursor would stay hidden after `kill -9`.
    const screen = createLogUpdate(stream, { showCursor: true })
    const draw = (live: boolean, height: number) => {
      const lines = treeLines(tree, { now: Date.now(), height, paint, live })
      return lines.map((line) => truncate(line, (stream.columns || 80) - 1))
    }
    const screenHeight = () => (stream.rows || 24) - 3
    const printForGood = (height: number) => {
      screen.clear()
      for (const line of draw(false, height)) channel.write(line)
    }
    let isShowing = true
    let isAsking = false

    const { interceptWrite } = printer
    yield* Effect.acquireRelease(
      Effect.sync(() => {
        printer.interceptWrite = (write) => {
          if (isShowing) screen.clear()
          write()
        }
      }),
      () =>
        Effect.sync(() => {
          printer.interceptWrite = interceptWrite
          if (isShowing) printForGood(FINAL_HEIGHT)
        })
    )
    yield* Effect.gen(function* () {
      const start = performance.now()
      if (isShowing && tree.top) screen(draw(true, screenHeight()).join("\n"))
      // A huge tree is drawn less often, so that the run keeps nine tenths of the process.
      yield* Effect.sleep(Math.max(REDRAW_MS, 9 * (performance.now() - start)))
    }).pipe(Effect.forever, Effect.forkScoped)

    return {
      onEvent: (run, event) => {
        if (event._tag === "RunCreated" && run === tree.top) for (const line of heading(run, paint)) channel.write(line)
        // After a question, the tree is drawn again only once an event has changed it.
        isShowing ||= !isAsking
      },
      suspend: Effect.asVoid(
        Effect.acquireRelease(
          Effect.sync(() => {
            if (isShowing) printForGood(screenHeight())
            isShowing = false
            isAsking = true
          }),
          () => Effect.sync(() => (isAsking = false))
        )
      )
    } satisfies Display
  })

export const display = (
  tree: RunTree,
  printed: Positions = new Map()
): Effect.Effect<Display, never, Output | Scope.Scope> =>
  Effect.flatMap(Output, (printer) =>
    printer.progress.isLive ? liveTree(tree, printer) : Effect.succeed(plainLines(printer.progress, printed))
  )

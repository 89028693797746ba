/** From `--store` to a store's layer. */
import type { EventStore } from "@runfold/core"
import { layerOf, parseStore } from "@runfold/stores"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import { existsSync } from "node:fs"
import { type CommandError, usage, type UsageError } from "../Failure.ts"
import * as Text from "../terminal/Text.ts"
import { Settings } from "./Settings.ts"

export class NoStore extends Data.TaggedError("NoStore")<{ readonly path: string }> {
  override get message(): string {
    return `There is no store at ${Text.quote(this.path)}. Name another with --store, or start a run to create it`
  }
}

export const storeLayer = (create: boolean): Layer.Layer<EventStore, CommandError, Settings> =>
  Layer.unwrapEffect(
    Effect.gen(function* () {
      const address = yield* Either.mapLeft(parseStore((yield* Settings).store), ({ message }) =>
        usage(Text.inline(message))
      )
      if (!create && "path" in address && !existsSync(address.path)) return yield* new NoStore({ path: address.path })
      return layerOf(address, { create })
    })
  )

/** For a command whose whole point is to leave something for a later one. */
export const needLastingStore = (what: string): Effect.Effect<void, UsageError, Settings> =>
  Effect.flatMap(Settings, ({ store }) =>
    store === "memory" ? usage(`${what} needs a store that outlasts the command, which "memory" does not`) : Effect.void
  )

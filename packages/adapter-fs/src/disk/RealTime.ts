/** Waits for other processes, which a `TestClock` must not hold up. */
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"

const clock = Clock.make()

export const sleep = (ms: number): Effect.Effect<void> => clock.sleep(Duration.millis(ms))

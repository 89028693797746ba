import * as Effect from "effect/Effect"

/** One holder at a time, in order. Every commit passes through one, nearly always alone, which a `Semaphore` makes costly. */
export class Mutex {
  /** The holder first. */
  private readonly queue: Array<{ wake?: () => void }> = []

  hold<A, E>(effect: Effect.Effect<A, E>): Effect.Effect<A, E> {
    return Effect.uninterruptibleMask((restore) => {
      const { queue } = this
      const place: { wake?: () => void } = {}
      const turn = () =>
        Effect.async<void>((resume) => {
          if (queue[0] === place) resume(Effect.void)
          else place.wake = () => resume(Effect.void)
        })
      const inTurn = queue.push(place) === 1 ? effect : Effect.zipRight(turn(), effect)
      const leave = <T>(result: T): T => {
        if (queue[0] === place) queue.shift()
        else queue.splice(queue.indexOf(place), 1)
        queue[0]?.wake?.()
        return result
      }
      return Effect.matchCauseEffect(restore(inTurn), {
        onSuccess: (value) => leave(Effect.succeed(value)),
        onFailure: (cause) => leave(Effect.failCause(cause))
      })
    })
  }
}

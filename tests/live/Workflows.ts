import { Feed, Step, Workflow } from "@runfold/core"
import { Effect, Schema } from "effect"

export const Words = Feed.make("words", Schema.String)

export const SENTENCE = Array.from({ length: 200 }, (_, n) => `word${n} `)

/** A process that is to be killed says the first words over and over, so that it dies with a batch under way. */
export const makeTalk = (isDoomed) => {
  const say = (words) => Effect.forEach(words, (word) => Effect.delay(Step.emit(Words, word), isDoomed ? 1 : 0))
  const answer = isDoomed ? Effect.forever(say(SENTENCE.slice(0, 20))) : say(SENTENCE)
  return Workflow.make({
    name: "talk",
    version: "1",
    run: () =>
      Effect.zipRight(Step.run("greet", Step.emit(Words, "Hello: ")), Step.run("answer", Effect.asVoid(answer)))
  })
}

/** Stands in for a language model's API. Like a real one, it words its answer differently each time that it is asked. */
import { randomInt } from "node:crypto"
import { setTimeout as delay } from "node:timers/promises"

const { WORD_MS = "120", STALL_AFTER = "Infinity" } = process.env

export async function* complete(apiKey: string, question: string, signal: AbortSignal): AsyncGenerator<string> {
  if (!apiKey.startsWith("sk-")) throw Object.assign(new Error("The API key is not valid"), { class: "permanent" })
  const answer = `Ticket ${randomInt(1e5, 1e6)}: thank you for asking "${question}". We have looked into it, and will put it right today.`
  for (const [index, word] of answer.split(/(?= )/).entries()) {
    await delay(index < Number(STALL_AFTER) ? Number(WORD_MS) : 3_600_000, undefined, { signal })
    yield word
  }
}

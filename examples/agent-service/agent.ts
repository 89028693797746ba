/** An agent that drafts a reply to a customer, and sends it once a person has approved. */
import {
  defineFeed,
  defineQuota,
  defineSignal,
  defineState,
  defineWorkflow,
  isSecret,
  reveal,
  type Secret
} from "@runfold/async"
import { z } from "zod"
import { complete } from "./model.ts"

export const Words = defineFeed("words", z.string())
export const Status = defineState("status", z.enum(["drafting", "in review", "sent", "discarded"]))
export const Reviewed = defineSignal("reviewed", z.object({ approved: z.boolean() }))

/** Holds across all workers. A tenant's third request waits, and takes no worker's place meanwhile. */
const PerTenant = defineQuota("model", { concurrency: 2 })

export const Agent = defineWorkflow({
  name: "agent",
  version: "1",
  input: z.object({ tenant: z.string(), question: z.string().min(1).max(2000), apiKey: z.custom<Secret>(isSecret) }),
  async run({ input: { tenant, question, apiKey }, step }) {
    await step.publish(Status, "drafting")
    const draft = await step.do(
      "draft",
      async ({ emit, signal }) => {
        let text = ""
        for await (const word of complete(reveal(apiKey), question, signal)) {
          await emit(Words, word)
          text += word
        }
        return text
      },
      { quota: PerTenant.for(tenant), retry: { attempts: 3 } }
    )

    await step.publish(Status, "in review")
    const review = await step.signal("review", Reviewed, { timeout: "2 days" })
    const isApproved = !review.timedOut && review.payload.approved
    if (isApproved) await step.do("send", ({ idempotencyKey }) => console.log(`Sent (${idempotencyKey}): ${draft}`))
    await step.publish(Status, isApproved ? "sent" : "discarded")
    return { draft, sent: isApproved }
  }
})

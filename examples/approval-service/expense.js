// Deployed code: it runs in the sandbox, and can do only what the mounted plugins offer.
import { approve } from "acme:approvals"
import { defineWorkflow, step } from "durable-workflows:workflow"

export default defineWorkflow({
  async run({ input: { amount, reason } }) {
    const approvers = amount > 1000 ? ["manager", "finance"] : amount > 100 ? ["manager"] : []
    for (const approver of approvers) {
      const approved = await step.do(approver, () => approve(`Pay ${amount} for ${reason}?`))
      if (!approved) return { paid: false, rejectedBy: approver }
    }
    console.log("Paying", amount)
    return { paid: true, at: new Date() }
  }
})

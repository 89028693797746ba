import { setTimeout as sleep } from "node:timers/promises"
import { expect, it, vi } from "vitest"
import { Host } from "../src/Host.ts"

it.each([2 ** 31, Infinity])(
  "does not call back at once for a wait of %d ms, which is too long for Node",
  async (ms) => {
    const callback = vi.fn()
    const cancel = Host.defaultValue().after(ms, callback)
    // Timers fire in the order of their deadlines.
    await sleep(5)
    cancel()
    expect(callback).not.toHaveBeenCalled()
  }
)

import { spawnSync } from "node:child_process"
import { setTimeout as sleep } from "node:timers/promises"
import { expect, it, onTestFinished, vi } from "vitest"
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

it.each(["darwin", "win32", "freebsd"])("on %s, does not take a machine with the same name for its own", (platform) => {
  const real = process.platform
  onTestFinished(() => void Object.defineProperty(process, "platform", { value: real }))
  Object.defineProperty(process, "platform", { value: platform })
  const host = Host.defaultValue()
  // A pid that no process has here. Earlier releases gave the platform as the realm.
  const elsewhere = { id: "other", host: host.process().host, pid: spawnSync("true").pid }
  for (const realm of [platform, undefined]) expect(host.isDead({ ...elsewhere, realm })).toBe(false)
})

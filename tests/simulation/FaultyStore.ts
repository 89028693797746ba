/** One process's view of the shared store: slow, and at times down or losing answers. It can also carry a planted bug. */
import { StoreUnavailable } from "@runfold/core"
import { Effect, Exit, Option } from "effect"

const headerOf = (store, streamId) =>
  Option.getOrUndefined(Effect.runSync(store.read(streamId, { after: 0, limit: 0 })))?.header

/** Each changes an append as an engine with that bug would have made it. */
export const bugs = {
  "no fencing": (request, header) =>
    request.expect._tag === "Exact" && header?.open ? { ...request, expect: { _tag: "Open" } } : request,
  "a forgotten reset": (request) =>
    request.streamId.startsWith("feed/")
      ? { ...request, records: request.records.map((record) => record.replace('"Reset"', '"Chunks","chunks":[]')) }
      : request,
  "a lost wake-up": (request) =>
    request.records[0]?.includes('"childRunId"') && request.expect._tag === "Open"
      ? { ...request, patch: {} }
      : request,
  "a misfiled label": (request) =>
    request.expect.header?.kind === "label"
      ? { ...request, expect: { _tag: "New", header: { ...request.expect.header, name: "other" } } }
      : request,
  "a permit that is not returned": (request) => ({
    ...request,
    records: request.records.map((record) => record.replace(/"returned":\[[^\]]*\]/, '"returned":[]'))
  }),
  "a continuation that forgets its signals": (request) => ({
    ...request,
    records: request.records.map((record) => record.replace(/"signalIds":\[[^\]]*\]/, '"signalIds":[]'))
  }),
  "a skipped cascade": (request, header, judge) => {
    const parent = header?.parent && judge.state(header.parent.slice("run/".length))
    const cascades = parent?.cancel && request.expect._tag === "Open" && request.records[0].includes("CancelRequested")
    return cascades ? { ...request, records: [], patch: {} } : request
  }
}

export const faultyStore = ({ store, world, dice, judge, faults, bug }, process) => {
  const down = () => Exit.fail(new StoreUnavailable({ message: "The simulated store did not answer" }))
  const usual = () => (faults.on && world.now < faults.slowUntil ? 500 : 4)
  const latency = () => dice.int(faults.on && dice.chance(0.01) ? 1500 : usual())
  /** A request that has left takes effect whatever becomes of its sender. */
  const call = (operation) =>
    Effect.async((resume) => {
      world.at(world.now + latency(), () => {
        const isRefused = faults.on && (world.now < faults.downUntil || dice.chance(0.02))
        const exit = isRefused ? down() : Effect.runSyncExit(operation())
        const answer = faults.on && dice.chance(0.02) ? down() : exit
        world.at(world.now + latency(), () => resume(answer))
      })
    })
  const lossy = (hint) => (version) => {
    if (!dice.chance(0.3)) world.at(world.now + latency(), () => process.perform(() => hint(version)))
  }
  return {
    append: (asked) =>
      call(() => {
        const request = bug ? bugs[bug](asked, headerOf(store, asked.streamId), judge) : asked
        if (!request.streamId.startsWith("run/")) return store.append(request)
        return Effect.tap(store.append(request), () =>
          judge.appended(process.pid, request.streamId.slice("run/".length), request.records)
        )
      }),
    read: (streamId, options) => call(() => store.read(streamId, options)),
    list: (filter) => call(() => store.list(filter)),
    claim: (request) => call(() => store.claim(request)),
    remove: (stream) => call(() => store.remove(stream)),
    watch: (streamId, onChange) => store.watch(streamId, lossy(onChange))
  }
}

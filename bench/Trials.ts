/** What is measured. A trial is one repetition for one subject; the trials of a group take turns. */
import { feedGroups } from "./feeds.ts"
import { type Kind, type Lab, node22, type Store, type Subject } from "./Lab.ts"

export interface Sample {
  readonly name: string
  readonly unit: string
  readonly value: number
}

export interface Group {
  readonly id: string
  readonly title: string
  readonly trials: ReadonlyArray<() => Promise<ReadonlyArray<Sample>>>
}

const STORES = { memory: "memory", sqlite: "SQLite", fs: "filesystem", postgres: "PostgreSQL" }

type Entrant = readonly [Subject, Kind]

const ENTRANTS: ReadonlyArray<Entrant> = [
  ["floor", "sqlite"],
  ["Runfold", "sqlite"],
  ["Runfold async", "sqlite"],
  ["openworkflow", "sqlite"],
  ["@effect/workflow", "sqlite"],
  ["Runfold", "postgres"],
  ["Runfold async", "postgres"],
  ["openworkflow", "postgres"],
  ["DBOS", "postgres"],
  ["@effect/workflow", "postgres"],
  ["Runfold", "fs"],
  ["Runfold", "memory"]
]

const label = ([subject, kind]: Entrant): string => `${subject}, ${STORES[kind]}`
const sample = (name: string, unit: string, value: number | undefined): Sample => ({ name, unit, value: value ?? NaN })

export const groups = (lab: Lab, present: { readonly peers: boolean; readonly postgres: boolean }): Array<Group> => {
  const canRun = ([subject, kind]: Entrant) =>
    (present.postgres || kind !== "postgres") &&
    (present.peers || subject.startsWith("Runfold") || subject === "floor") &&
    (node22 !== undefined || subject !== "openworkflow" || kind !== "sqlite")

  const throughput = (size: object) =>
    ENTRANTS.filter(canRun).map((entrant) => async () => {
      const { rate, peakMb } = await lab.measure(entrant[0], await lab.store(entrant[1]), "throughput", size)
      return [sample(label(entrant), "steps/s", rate), sample(label(entrant), "MB at peak", peakMb)]
    })

  const holding = async ([subject, kind]: Entrant, steps: number) => {
    const store = await lab.store(kind)
    const holder = lab.start(subject, store, "hold", { steps })
    await holder.hear("held")
    return { store, holder }
  }

  const resume = (entrant: Entrant, steps: number) =>
    [entrant].filter(canRun).map(() => async () => {
      const { store, holder } = await holding(entrant, steps)
      holder.kill()
      await holder.closed
      const { ms } = await lab.measure(entrant[0], store, "recover")
      return [sample(`${label(entrant)}, ${steps.toLocaleString("en")} steps`, "ms", ms)]
    })

  const cancel = (entrant: Entrant) => async () => {
    const { store, holder } = await holding(entrant, 1)
    const [interrupted, asked] = await Promise.all([holder.hear("result"), lab.measure(entrant[0], store, "cancel")])
    await holder.closed
    return [sample(label(entrant), "ms", (interrupted["at"] ?? NaN) - (asked["at"] ?? NaN))]
  }

  const long = (steps: number) => async () => {
    const { live, replayed } = await lab.measure("Runfold", await lab.store("sqlite"), "long", { steps })
    const size = `${steps.toLocaleString("en")} steps`
    return [sample(`live, ${size}`, "µs a step", live), sample(`replayed, ${size}`, "µs a step", replayed)]
  }

  const signals = (entrant: Entrant, waits: number) =>
    [entrant].filter(canRun).map(() => async () => {
      const { seconds, early, late } = await lab.measure(entrant[0], await lab.store(entrant[1]), "signals", { waits })
      const [name, count] = [label(entrant), waits.toLocaleString("en")]
      return [
        sample(`${name}, wait 10`, "ms", early),
        sample(`${name}, wait ${count}`, "ms", late),
        sample(`${name}, all ${count}`, "s", seconds)
      ]
    })

  const queuers = (["Runfold", "DBOS"] as const).map((subject): Entrant => [subject, "postgres"]).filter(canRun)

  const limited = (entrant: Entrant) => async () => {
    const { rate } = await lab.measure(entrant[0], await lab.store(entrant[1]), "limited", { runs: 3000, limit: 50 })
    return [sample(label(entrant), "runs/s", rate)]
  }

  const tenants = (entrant: Entrant) => async () => {
    const { alone, behind } = await lab.measure(entrant[0], await lab.store(entrant[1]), "tenants", { waiting: 10_000 })
    return [sample(`${label(entrant)}, alone`, "ms", alone), sample(`${label(entrant)}, behind 10,000`, "ms", behind)]
  }

  const paused = (runs: number) => {
    let store: Store | undefined
    return async () => {
      if (store === undefined) await lab.measure("Runfold", (store = await lab.store("sqlite")), "fill", { runs })
      const { cpuPercent, memoryMb, claimMs, listMs } = await lab.measure("Runfold", store, "idle")
      const size = `${runs.toLocaleString("en")} runs`
      return [
        sample(`idle CPU, ${size}`, "%", cpuPercent),
        sample(`memory, ${size}`, "MB", memoryMb),
        sample(`claim, ${size}`, "ms", claimMs),
        sample(`list, ${size}`, "ms", listMs)
      ]
    }
  }

  const own = (id: string, title: string): Group => ({
    id,
    title,
    trials: [async () => (await import(`./${id}.ts`)).default()]
  })
  const cancellers: Array<Entrant> = [
    ["Runfold", "sqlite"],
    ["Runfold", "postgres"],
    ["DBOS", "postgres"]
  ]

  return [
    { id: "one", title: "One run of 1,000 steps", trials: throughput({ runs: 1, steps: 1000, width: 1 }) },
    {
      id: "many",
      title: "1,000 runs of 10 steps, 100 at a time",
      trials: throughput({ runs: 1000, steps: 10, width: 100 })
    },
    {
      id: "resume",
      title: "Resume in a fresh process, after SIGKILL",
      trials: [
        ...resume(["Runfold", "sqlite"], 2000),
        ...resume(["Runfold", "postgres"], 2000),
        ...resume(["DBOS", "postgres"], 2000),
        ...resume(["Runfold", "postgres"], 998),
        ...resume(["openworkflow", "postgres"], 998)
      ]
    },
    {
      id: "cancel",
      title: "Cancel from another process, until the step is interrupted",
      trials: cancellers.filter(canRun).map(cancel)
    },
    {
      id: "signals",
      title: "A loop of signal waits: from a signal to the next step",
      trials: [
        ...signals(["Runfold", "sqlite"], 5000),
        ...signals(["Runfold", "postgres"], 5000),
        ...signals(["DBOS", "postgres"], 5000),
        // A wait and its step count as two of the 1,000 steps that it allows a run.
        ...signals(["openworkflow", "postgres"], 499)
      ]
    },
    { id: "limited", title: "3,000 runs through a queue that is limited to 50 at once", trials: queuers.map(limited) },
    {
      id: "tenants",
      title: "The wait of one tenant's run, while another's wait for their quota",
      trials: queuers.map(tenants)
    },
    ...feedGroups(lab, canRun),
    { id: "long", title: "A long run, on SQLite", trials: [10_000, 100_000].map(long) },
    { id: "paused", title: "A worker over paused runs, on SQLite", trials: [1000, 1_000_000].map(paused) },
    own("sandbox", "The sandbox"),
    own("graph", "Graphs"),
    own("startup", "The command's start-up")
  ]
}

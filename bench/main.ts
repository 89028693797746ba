/** `pnpm bench [GROUP...] [--peers] [--json] [--repeat N] [--chart FILE]`. docs/performance.md has the method. */
import { execSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { parseArgs } from "node:util"
import { hasPostgres, startPostgres } from "../tests/support/postgres.ts"
import { makeLab, node22 } from "./Lab.ts"
import { chart, type Section, summarise, table } from "./Report.ts"
import { groups, type Sample } from "./Trials.ts"

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    peers: { type: "boolean", default: false },
    json: { type: "boolean" },
    repeat: { type: "string", default: "3" },
    chart: { type: "string" }
  }
})
const shell = (command: string, folder: string) =>
  execSync(command, { cwd: new URL(folder, import.meta.url), stdio: ["ignore", 2, 2] })

shell("node_modules/.bin/tsc -b", "..")
if (values.peers) shell("npm install --no-package-lock --no-audit --no-fund --ignore-scripts=false", "peers")
if (values.peers && !node22)
  console.error("openworkflow on SQLite is left out: set RUNFOLD_BENCH_NODE22 to a Node 22 binary")

const postgres = hasPostgres() ? await startPostgres() : undefined
const lab = makeLab(postgres)
try {
  const all = groups(lab, { peers: values.peers, postgres: postgres !== undefined })
  const unknown = positionals.find((id) => !all.some((group) => group.id === id))
  if (unknown)
    throw new Error(`There is no group ${JSON.stringify(unknown)}. There are: ${all.map(({ id }) => id).join(", ")}`)
  const sections: Array<Section> = []
  for (const { id, title, trials } of all.filter(
    (group) => positionals.length === 0 || positionals.includes(group.id)
  )) {
    const samples: Array<Sample> = []
    for (let round = 0; round < Number(values.repeat); round++)
      for (const trial of trials) samples.push(...(await trial()))
    const section = { id, title, figures: summarise(samples) }
    sections.push(section)
    ;(values.json ? console.error : console.log)(table(section))
  }
  if (values.json) console.log(JSON.stringify(sections, null, 2))
  if (values.chart) writeFileSync(values.chart, chart(sections))
} finally {
  lab.close()
  await postgres?.close()
}

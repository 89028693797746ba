/**
 * `pnpm test:install [tarballs|more|git|TEXT]...`: installs Runfold in empty folders outside the checkout, and uses it there.
 * An argument picks a group, or the projects whose title starts with that text. Only `git` runs install scripts, and so compiles SQLite.
 */
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { bundle } from "./Bundle.ts"
import { asyncCode, besideEffect4, command, effectCode, oneEffect, postgresAlone, testKit } from "./Checks.ts"
import { Project } from "./Project.ts"
import { sourcesIn } from "./Sources.ts"

const effect3 = { effect: "^3.22.2", "@effect/sql": "^0.52.1", "@effect/sql-sqlite-node": "^0.53.0" }

/** What a project has of its own. */
const BESIDE = {
  "no Effect": { zod: "^4" },

  "Effect 3": effect3,
  "Effect 3 alone": { effect: effect3.effect },
  "Effect 3 and current vitest": { ...effect3, vitest: "latest", "@types/node": "latest" },
  "Effect 3 and vitest 3": { ...effect3, vitest: "^3.2.4" },
  "Effect 4": { effect: "^4", zod: "^4" }
}

const GROUPS = {
  tarballs: [
    ["npm", "runfold", "no Effect", [oneEffect, asyncCode, command, bundle]],
    ["pnpm", "runfold", "no Effect", [oneEffect, asyncCode]],
    ["npm", "runfold", "Effect 3 and current vitest", [oneEffect, testKit]],
    ["pnpm", "every package", "Effect 3", [oneEffect, effectCode, command]],
    ["npm", "runfold", "Effect 4", [asyncCode, besideEffect4]],
    ["pnpm", "runfold", "Effect 4", [asyncCode, besideEffect4]],
    ["npm", "core and the PostgreSQL store", "Effect 3 alone", [oneEffect, postgresAlone]]
  ],
  more: [
    ["npm", "every package", "Effect 3 and vitest 3", [oneEffect, effectCode, command, testKit]],
    ["pnpm", "runfold", "Effect 3 and current vitest", [oneEffect, effectCode, command, testKit]],
    ["npm", "every package", "Effect 4", [asyncCode, besideEffect4, command]],
    ["pnpm", "every package", "Effect 4", [asyncCode, besideEffect4, command]],
    ["pnpm", "core and the PostgreSQL store", "Effect 3 alone", [oneEffect, postgresAlone]]
  ],
  git: [
    ["pnpm", "a git URL", "Effect 3", [oneEffect, effectCode, command]],
    ["npm", "a git URL", "Effect 3", [oneEffect, effectCode, command]]
  ]
}

const wanted = process.argv.slice(2)
const chosen = Object.entries(GROUPS)
  .flatMap(([group, projects]) =>
    projects.map(([manager, source, beside, checks]) => {
      return { group, manager, source, beside, checks, title: `${manager} installs ${source}, with ${beside}` }
    })
  )
  .filter(({ group, title }) => wanted.length === 0 || wanted.some((text) => text === group || title.startsWith(text)))
if (chosen.length === 0) throw new Error(`No group is named ${wanted.join(" or ")}, and no project's title starts so`)

/** Answers whether it passed. A failure does not stop the other checks, since each run of this costs minutes. */
const report = async (title, check) => {
  const startedAt = performance.now()
  try {
    const verdict = (await check()) === "skipped" ? "skip" : "ok  "
    console.log(`${verdict}  ${title} (${Math.round((performance.now() - startedAt) / 1000)} s)`)
    return true
  } catch (error) {
    console.log(`FAIL  ${title}\n${error.stack}`)
    process.exitCode = 1
    return false
  }
}

const base = mkdtempSync(join(tmpdir(), "runfold-install-"))
try {
  const sources = sourcesIn(base)
  for (const source of new Set(chosen.map((project) => project.source))) {
    if (!(await report(`${source} can be offered`, sources[source]))) throw new Error("There is nothing to install")
  }
  for (const [index, { manager, source, beside, checks, title }] of chosen.entries()) {
    const { prefix, ...settings } = sources[source]()
    const project = new Project(join(base, `project-${index}`), prefix)
    const dependencies = { "@types/node": "^20", ...settings.dependencies, ...BESIDE[beside] }
    if (!(await report(title, () => project.install(manager, { ...settings, dependencies })))) continue
    for (const [name, check] of checks.flatMap(Object.entries)) await report(`  ${name}`, () => check(project))
  }
} finally {
  if (process.exitCode) console.log(`The projects are kept in ${base}`)
  else rmSync(base, { recursive: true })
}

import { readdirSync, readFileSync } from "node:fs"
import { expect, it } from "vitest"

const manifest = (folder) => JSON.parse(readFileSync(new URL(`../${folder}/package.json`, import.meta.url), "utf8"))
const root = manifest(".")
const names = readdirSync(new URL("../packages", import.meta.url))

it("has the root package depend on just what the packages do", () => {
  const needed = names
    .flatMap((name) => Object.entries(manifest(`packages/${name}`).dependencies ?? {}))
    .filter(([name]) => !name.startsWith("@runfold/"))
  expect(root.dependencies).toMatchObject(Object.fromEntries(needed))
  expect(Object.keys(root.dependencies).toSorted()).toEqual([...new Set(needed.map(([name]) => name))].toSorted())
})

it.each(names)("offers %s from the root package, at the same version", (name) => {
  expect(root.exports[`./${name}`]).toBe(`./dist/${name}/index.js`)
  expect(manifest(`packages/${name}`).version).toBe(root.version)
})

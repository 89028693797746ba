/** The forms in which Runfold is installed. Each is made once, when it is first asked for. */
import { readdirSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { root, runIn } from "./Project.ts"

const once = (make) => {
  let made
  return () => (made ??= make())
}

export const sourcesIn = (folder) => {
  const pack = (cwd, name) => {
    const tarball = join(folder, `${name}.tgz`)
    runIn(cwd, "pnpm", "--silent", "pack", "--out", tarball)
    runIn(root, "tooling/node_modules/.bin/publint", "--strict", tarball)
    return tarball
  }
  // Packing the root builds everything. It holds every package's declarations, so its types stand for theirs.
  const whole = once(() => {
    const tarball = pack(root, "runfold")
    runIn(root, "tooling/node_modules/.bin/attw", "--quiet", "--profile", "esm-only", tarball)
    return tarball
  })
  const parts = once(() => {
    whole()
    const entryOf = (name) => [`@runfold/${name}`, `file:${pack(join(root, "packages", name), name)}`]
    return Object.fromEntries(readdirSync(join(root, "packages")).map(entryOf))
  })
  // Without overrides pnpm would look in the registry for the packages that these depend on.
  const separate = (dependencies) => ({ prefix: "@runfold/", dependencies, overrides: dependencies })

  return {
    runfold: () => ({ prefix: "runfold/", dependencies: { runfold: `file:${whole()}` } }),
    "every package": () => separate(parts()),
    "core and the PostgreSQL store": () =>
      separate(Object.fromEntries(["@runfold/core", "@runfold/adapter-postgres"].map((name) => [name, parts()[name]]))),
    // What is committed, not what is in the working tree.
    "a git URL": () => {
      const url = `git+${pathToFileURL(root).href.replace(/\/$/, "")}#${runIn(root, "git", "rev-parse", "HEAD").trim()}`
      return {
        prefix: "runfold/",
        dependencies: { runfold: url },
        allowBuilds: { [`runfold@${url}`]: true },
        builds: true
      }
    }
  }
}

import { writeFileSync } from "node:fs"
import { Graph } from "../src/index.ts"

writeFileSync(new URL("../schema.json", import.meta.url), `${JSON.stringify(Graph.jsonSchema(), null, 2)}\n`)

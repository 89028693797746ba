import { graphTargets } from "./Graphs.ts"
import { storedTargets } from "./Stored.ts"

export const targets = { ...storedTargets, ...graphTargets }

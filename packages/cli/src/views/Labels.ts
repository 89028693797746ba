import type { Labels } from "@runfold/core"
import * as Text from "../terminal/Text.ts"

/** As `--label` takes them. */
export const labelsText = (labels: Labels): string =>
  Object.entries(labels)
    .map(([key, value]) => Text.shellWord(`${key}=${value}`))
    .join(" ")

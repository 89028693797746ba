import { scaleMutants } from "./AtScale.ts"
import { queryingMutants } from "./Querying.ts"
import { readingMutants } from "./Reading.ts"
import { sharingMutants } from "./Sharing.ts"
import { writingMutants } from "./Writing.ts"

export const storeMutants = [
  ...writingMutants,
  ...readingMutants,
  ...queryingMutants,
  ...sharingMutants,
  ...scaleMutants
]

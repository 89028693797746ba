import { atThePorts } from "./AtThePorts.ts"
import { atTheStore } from "./AtTheStore.ts"
import { inAFleet } from "./InAFleet.ts"
import { inTheRunner } from "./InTheRunner.ts"
import { live } from "./Live.ts"
import { naming } from "./Naming.ts"
import { overTheYears } from "./OverTheYears.ts"
import { polling } from "./Polling.ts"
import { sharing } from "./Sharing.ts"
import { underStress } from "./UnderStress.ts"
import { unsafe } from "./Unsafe.ts"

export const engineMutants = [
  ...atThePorts,
  ...atTheStore,
  ...inAFleet,
  ...inTheRunner,
  ...live,
  ...naming,
  ...overTheYears,
  ...polling,
  ...sharing,
  ...underStress,
  ...unsafe
]

import { atThePorts } from "./AtThePorts.ts"
import { atTheStore } from "./AtTheStore.ts"

export const engineMutants = [...atThePorts, ...atTheStore]

import { atThePorts } from "./AtThePorts.ts"
import { atTheStore } from "./AtTheStore.ts"
import { unsafe } from "./Unsafe.ts"

export const engineMutants = [...atThePorts, ...atTheStore, ...unsafe]

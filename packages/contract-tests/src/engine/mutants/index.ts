import { atThePorts } from "./AtThePorts.ts"
import { atTheStore } from "./AtTheStore.ts"
import { polling } from "./Polling.ts"
import { unsafe } from "./Unsafe.ts"

export const engineMutants = [...atThePorts, ...atTheStore, ...polling, ...unsafe]

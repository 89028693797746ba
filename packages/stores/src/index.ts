export { layerOf } from "./Adapters.ts"
export { parseStore, type StoreAddress, withoutPassword } from "./Address.ts"

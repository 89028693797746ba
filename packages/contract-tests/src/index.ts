export type { SuiteOptions, TestRunner } from "./Register.ts"
export { type EventStoreSuiteOptions, runEventStoreContractTests } from "./store/StoreSuite.ts"
export type { StoreSource } from "./store/Subject.ts"

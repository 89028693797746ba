export type { SuiteOptions, TestRunner } from "./Register.ts"

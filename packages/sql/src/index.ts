export * as SqlStep from "./SqlStep.ts"

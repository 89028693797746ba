export { defaultSandboxLimits, type SandboxLimits } from "./Limits.ts"
export { type DurableHandler, type DurableHandlerInput, type DurablePlugin, SuspendIsolate } from "./Plugin.ts"
export * as SandboxRunner from "./SandboxRunner.ts"

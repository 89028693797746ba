/** What one turn of one instance may use. */
import { LimitExceeded } from "@runfold/core"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"

export interface SandboxLimits {
  /** Live data in the VM. */
  readonly memoryMb: number
  /** Time spent executing the workflow's code, replay included. Waits for the host do not count. */
  readonly cpuTimeMs: number
  /** From when the turn gets its VM. */
  readonly wallTimeMs: number
  /** Steps, plugin operations and console calls, replayed ones included. */
  readonly maxBridgeCalls: number
}

export const MB = 1024 * 1024

export const defaultSandboxLimits: SandboxLimits = {
  memoryMb: 64,
  cpuTimeMs: 30_000,
  wallTimeMs: 600_000,
  maxBridgeCalls: 100_000
}

/** A VM may briefly hold twice its budget in 32-bit memory, and Node's timers overflow after 24 days. */
const CEILINGS: SandboxLimits = {
  memoryMb: 1024,
  cpuTimeMs: 2_000_000_000,
  wallTimeMs: 2_000_000_000,
  maxBridgeCalls: Number.MAX_SAFE_INTEGER
}

const isLimit = (name: string): name is keyof SandboxLimits => Object.hasOwn(CEILINGS, name)

/** The limits that are set, in a fixed order, or what is wrong with them. */
export const checkLimits = (limits: unknown = {}): Either.Either<Partial<SandboxLimits>, string> => {
  if (!Predicate.isRecord(limits)) return Either.left("Limits must be an object")
  const checked: { -readonly [Name in keyof SandboxLimits]?: number } = {}
  for (const name of Object.keys(limits).sort()) {
    const value = limits[name]
    if (!isLimit(name)) {
      return Either.left(
        `There is no limit ${JSON.stringify(name)}. The limits are ${Object.keys(CEILINGS).join(", ")}`
      )
    }
    if (value === undefined) continue
    if (typeof value !== "number" || !(value >= 1 && value <= CEILINGS[name])) {
      return Either.left(`The limit ${name} must be a number from 1 to ${CEILINGS[name]}`)
    }
    checked[name] = value
  }
  return Either.right(checked)
}

/** These cannot be set. The stack is the largest that the VM's binary allows, and deeper steps would overflow it. */
export const fixedLimits = { stackKb: 512, maxStepDepth: 128 }

export type LimitName = keyof SandboxLimits | keyof typeof fixedLimits

export const breachOf = (limit: LimitName, limits: SandboxLimits): LimitExceeded =>
  new LimitExceeded({ limit, max: { ...limits, ...fixedLimits }[limit], subject: "The workflow" })

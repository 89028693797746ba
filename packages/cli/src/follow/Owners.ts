import { Host, type Owner } from "@runfold/core"
import * as Effect from "effect/Effect"
import * as Text from "../terminal/Text.ts"

/** Whose process an owner is. Without proof of death, another's is alive. */
export type Ownership = (owner: Owner) => "mine" | "alive" | "dead"

export const ownership = Effect.map(Host, (host): Ownership => {
  const self = host.process()
  const isSelf = (owner: Owner) => (["host", "pid", "realm", "birth"] as const).every((key) => owner[key] === self[key])
  return (owner) => (isSelf(owner) ? "mine" : host.isDead(owner) ? "dead" : "alive")
})

export const ownerLabel = ({ host, pid }: Owner): string => `Process ${pid} on ${Text.inline(host)}`

/** Times and durations as people read and type them. */

const UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 } as const

export const duration = (milliseconds: number): string => {
  const ms = Math.max(0, Math.round(milliseconds))
  if (ms < UNITS.s) return `${ms}ms`
  if (ms < UNITS.m) return `${(Math.floor(ms / 100) / 10).toFixed(1)}s`
  const [large, small] =
    ms < UNITS.h ? (["m", "s"] as const) : ms < UNITS.d ? (["h", "m"] as const) : (["d", "h"] as const)
  return `${Math.floor(ms / UNITS[large])}${large} ${Math.floor((ms % UNITS[large]) / UNITS[small])}${small}`
}

/** In UTC, so that two people who look at one run read the same. */
export const timestamp = (at: number): string => new Date(at).toISOString().replace(/\.\d+Z$/, "Z")

/** Milliseconds of `30s`, `1.5h` or `7d`. */
export const parseDuration = (text: string): number | undefined => {
  const match = /^(\d+(?:\.\d+)?) ?(ms|[smhdw])$/.exec(text)
  return match ? Math.round(Number(match[1]) * UNITS[match[2] as keyof typeof UNITS]) : undefined
}

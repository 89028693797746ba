/** The spans of turns and attempts, made straight from a fiber's refs. Scoping one by Effect's means costs more than a quick step. */
import * as Chunk from "effect/Chunk"
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as DefaultServices from "effect/DefaultServices"
import type * as Exit from "effect/Exit"
import * as FiberRef from "effect/FiberRef"
import type * as FiberRefs from "effect/FiberRefs"
import * as HashMap from "effect/HashMap"
import * as Option from "effect/Option"
import * as Tracer from "effect/Tracer"
import { refValue } from "../runtime/Refs.ts"

const NO_CONTEXT = Context.empty()

/** As Effect does, passes over the stand-ins that code with tracing off has for spans. */
const recorded = (span: Option.Option<Tracer.AnySpan>): Option.Option<Tracer.AnySpan> => {
  if (span._tag === "None" || !Context.get(span.value.context, Tracer.DisablePropagation)) return span
  return span.value._tag === "Span" ? recorded(span.value.parent) : Option.none()
}

export interface OpenSpan {
  readonly span: Tracer.Span
  readonly end: (exit: Exit.Exit<unknown, unknown>) => void
}

/** Nothing if tracing is off. */
export const openSpan = (
  refs: FiberRefs.FiberRefs,
  name: string,
  parent: Tracer.AnySpan | undefined,
  attributes: Record<string, unknown>
): OpenSpan | undefined => {
  if (!refValue(refs, FiberRef.currentTracerEnabled)) return undefined
  const services = refValue(refs, DefaultServices.currentServices)
  const clock = Context.unsafeGet(services, Clock.Clock)
  const tracer = Context.unsafeGet(services, Tracer.Tracer)
  const links = Chunk.toReadonlyArray(refValue(refs, FiberRef.currentTracerSpanLinks))
  const now = refValue(refs, FiberRef.currentTracerTimingEnabled) ? () => clock.unsafeCurrentTimeNanos() : () => 0n
  const span = tracer.span(name, recorded(Option.fromNullable(parent)), NO_CONTEXT, links, now(), "internal", {
    attributes
  })
  const annotations = refValue(refs, FiberRef.currentTracerSpanAnnotations)
  if (!HashMap.isEmpty(annotations)) HashMap.forEach(annotations, (value, key) => span.attribute(key, value))
  for (const key in attributes) span.attribute(key, attributes[key])
  return { span, end: (exit) => span.end(now(), exit) }
}

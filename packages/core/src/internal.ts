/** Shared with Runfold's own packages, which are released together. It is no part of the public API. */
export { storedDefinitions } from "./definitions/StoredDefinitions.ts"
export { turnOf } from "./engine/Engine.ts"
export { checkName } from "./Limits.ts"
export { dueAt, endingError, idempotencyKey } from "./log/Derived.ts"
export { type Folding, folding } from "./log/Fold.ts"
export { lazyRunnerLayer } from "./runner/Runner.ts"
export { type AppendDone, appendVia, asEffect, type Done, interrupted, type Stop, untilClosed } from "./store/Calls.ts"
export { observeStore } from "./store/Observed.ts"

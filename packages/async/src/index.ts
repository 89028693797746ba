export type { Duration, RetryOptions } from "@runfold/step"

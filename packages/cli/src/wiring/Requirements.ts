/** What this process lacks in order to execute a run, in terms of the command's flags. */
import { Definitions, type Pin, type StoreError } from "@runfold/core"
import * as Effect from "effect/Effect"
import { loadSandbox } from "./Engine.ts"
import type { AppModule } from "./Module.ts"
import { preflight } from "./Sources.ts"

/** Yields nothing if it has all. */
export const whatIsLacking = (app: AppModule, { workflow, version, runner }: Pin) =>
  Effect.gen(function* () {
    const { workflows = [], previous = [], plugins, alias } = app
    if ([...workflows, ...previous].some((each) => each.name === workflow && each.version === version)) return undefined
    const noCode = `It needs the code of ${JSON.stringify(workflow)}, version ${version}. Give that with --module FILE`
    if (runner === "effect") return noCode
    const definition = yield* Effect.catchTag(
      (yield* Definitions).getDefinition(workflow, version),
      "WorkflowNotFound",
      (): Effect.Effect<void, StoreError> => Effect.void
    )
    if (!definition) return noCode
    if (runner !== "javascript") {
      return yield* Effect.match(preflight(definition), {
        onSuccess: () => undefined,
        onFailure: ({ message }) => message
      })
    }
    return yield* Effect.match((yield* loadSandbox).SandboxRunner.validate(definition, { alias, plugins }), {
      onSuccess: () => undefined,
      onFailure: ({ message }) => `${message}. Give its plugins with --module FILE`
    })
  })

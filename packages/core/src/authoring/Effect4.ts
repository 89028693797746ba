/** Effect 4 can be installed beside the engine's Effect 3, but its values do not cross, and would fail obscurely. */
import * as Predicate from "effect/Predicate"
import { InvalidInput } from "../kernel/Errors.ts"

/** Gives the value back, unless it is an Effect or a schema of Effect 4, which marks them with these keys. */
export const notFromEffect4 = <A>(subject: string, value: A): A => {
  if (!Predicate.hasProperty(value, "~effect/Effect") && !Predicate.hasProperty(value, "~effect/Schema/Schema"))
    return value
  throw new InvalidInput({
    message: `${subject} is from Effect 4, and workflows in Effect need Effect 3. Write the workflow with runfold/async, or install effect@3`
  })
}

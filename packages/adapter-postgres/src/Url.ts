/** Checks a URL before the driver reads it, since the driver's errors would quote a password that it took for a host. */
import { InvalidInput } from "@runfold/core"
import * as Either from "effect/Either"

/** An `@` in the path or in the name of a parameter ends a password that has an unescaped `/` or `?` in it. */
const WELL_FORMED = /^postgres(ql)?:\/\/[^/?#]*(\/[^?#@]*)?(\?([^#@=&]*(=[^#&]*)?(&|$))*)?$/i

/** As in `user:123?a=b@host/db`. */
const PASSWORD_AS_PORT = /\/\/[^/?@]*:[^/?@]*\?.*@/

export const checkUrl = (url: string): Either.Either<string, InvalidInput> =>
  WELL_FORMED.test(url.trim()) && !PASSWORD_AS_PORT.test(url)
    ? Either.right(url.trim())
    : Either.left(
        new InvalidInput({
          message:
            "The PostgreSQL URL must have the form postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
            "with any / ? # or @ in one of those parts percent-encoded"
        })
      )

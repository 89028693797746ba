/**
 * Finds running runs whose owner is provably gone. Each look reads a sample of bounded size, which shows the processes
 * of this host that own runs. Asking whether those live costs the store nothing, so all running runs are listed only at
 * the first look and after a death. A process that no sample has shown loses its runs to a later one, or by its lease.
 */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { Owner } from "../kernel/log/Event.ts"
import { RUN_KIND } from "../kernel/log/Index.ts"
import type { Engine } from "../services/Engine.ts"
import type { StoreError, StreamHeader } from "../store/EventStore.ts"
import { listAll } from "../store/Paging.ts"

const RUNNING = { kind: RUN_KIND, status: ["running"] }
const SAMPLE_PAGE = 25

const parseOwner = Schema.decodeOption(Schema.parseJson(Owner))

export const makeAbandonedSearch = ({
  env,
  catalog,
  ownership
}: Engine): Effect.Effect<ReadonlyArray<StreamHeader>, StoreError> => {
  /** The processes of this host that have owned a run since the last whole listing. */
  const neighbours = new Map<string, Owner>()
  /** Those that were dead by that listing, and so call for no other. */
  let accountedFor: ReadonlyArray<string> | undefined
  let after: StreamHeader | undefined

  /** The newest runs, where a new process is most likely to show, and the next page of the rest. */
  const sample = Effect.gen(function* () {
    const newest = yield* env.store.list({ ...RUNNING, limit: SAMPLE_PAGE })
    const last = newest[SAMPLE_PAGE - 1]
    const older = last ? yield* env.store.list({ ...RUNNING, after: after ?? last, limit: SAMPLE_PAGE }) : []
    after = older[SAMPLE_PAGE - 1]
    return [...newest, ...older]
  })

  /** Notes their owners too. */
  const abandonedAmong = (runs: Iterable<StreamHeader>) => {
    const { routes } = catalog
    return [...runs].filter((run) =>
      Option.exists(parseOwner(run.owner ?? ""), (owner) => {
        const isNeighbour = owner.host === env.owner.host && owner.realm === env.owner.realm
        if (isNeighbour) neighbours.set(`${owner.pid} ${owner.birth}`, owner)
        return routes.includes(run.route) && ownership.isGone(owner, run.incarnation)
      })
    )
  }

  return Effect.gen(function* () {
    const found = accountedFor ? abandonedAmong(yield* sample) : []
    const dead = [...neighbours].flatMap(([key, owner]) => (env.host.isDead(owner) ? [key] : []))
    if (accountedFor && dead.every((key) => accountedFor?.includes(key))) return found
    const all = yield* Stream.runCollect(listAll(env.store, RUNNING))
    accountedFor = dead
    neighbours.clear()
    return abandonedAmong(all)
  })
}

/** What workers have told the store of their Effect workflows, so that a process without the code can start one by name. */
import * as Schema from "effect/Schema"
import type { EventStoreService } from "../../store/EventStore.ts"
import { SideLog, tagged } from "../../store/SideLog.ts"

const WorkflowAnnounced = tagged("WorkflowAnnounced", {
  version: Schema.String,
  /** Whether the schema of the input has a `Redacted` anywhere. */
  secretInput: Schema.Boolean
})

export type Announcement = typeof WorkflowAnnounced.Type

export const ANNOUNCEMENT_KIND = "workflow"

/** One stream for each name. Its state is the latest announcement of each version, with the active one last. */
export const announcementLog = (store: EventStoreService) =>
  new SideLog<Announcement, ReadonlyArray<Announcement>>(
    store,
    ANNOUNCEMENT_KIND,
    [WorkflowAnnounced],
    [],
    (known, next) => [...known.filter(({ version }) => version !== next.version), next]
  )

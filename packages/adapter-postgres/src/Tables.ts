/** The stored format: tables and indexes, and a stream's row as a header. */
import type { StreamHeader } from "@runfold/core"

export const FORMAT = 1

/** Header texts may be longer than an index entry, so indexes hold only this many of their characters. */
export const INDEXED_CHARACTERS = 128

export const indexed = (text: string): string => `left(${text}, ${INDEXED_CHARACTERS})`

/**
 * The id as it breaks ties in a list: the same order as the column's, under another name. That hides the list indexes
 * from a lookup by id, for which a plan made on a table of one row would else scan one of them whole.
 */
export const LISTED_ID = `stream_id COLLATE "POSIX"`

/**
 * `schema` is quoted. No index holds `version` or `updated_at`, so an append that only adds records touches none.
 * Texts are in collation "C", which compares bytes and does not change with the server's libraries.
 */
export const createTables = (schema: string): string => `
CREATE TABLE ${schema}.runfold_format (version integer NOT NULL);
INSERT INTO ${schema}.runfold_format VALUES (${FORMAT});

CREATE TABLE ${schema}.runfold_streams (
  stream_key bigint GENERATED ALWAYS AS IDENTITY,
  version bigint NOT NULL,
  created_at bigint NOT NULL,
  updated_at bigint NOT NULL,
  due_at bigint,
  lease_until bigint,
  claimable_at bigint GENERATED ALWAYS AS (
    CASE WHEN NOT held AND due_at IS NOT NULL THEN greatest(due_at, lease_until) END
  ) STORED,
  closed_at bigint GENERATED ALWAYS AS (CASE WHEN NOT open THEN updated_at END) STORED,
  open boolean NOT NULL,
  held boolean NOT NULL,
  stream_id text COLLATE "C" PRIMARY KEY,
  incarnation text COLLATE "C" NOT NULL,
  kind text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  parent text COLLATE "C",
  root text COLLATE "C" NOT NULL,
  status text COLLATE "C" NOT NULL,
  route text COLLATE "C" NOT NULL,
  owner text COLLATE "C"
) WITH (
  -- Room in each page for the next version of a row.
  fillfactor = 80,
  -- Claims step over dead index entries, and by default a vacuum would wait for a fifth of the table.
  autovacuum_vacuum_scale_factor = 0.01,
  autovacuum_vacuum_threshold = 1000,
  vacuum_index_cleanup = on
);

CREATE INDEX runfold_streams_by_kind ON ${schema}.runfold_streams (${indexed("kind")}, created_at, ${LISTED_ID});
CREATE INDEX runfold_streams_by_name ON ${schema}.runfold_streams (${indexed("name")}, created_at, ${LISTED_ID});
CREATE INDEX runfold_streams_by_status ON ${schema}.runfold_streams (${indexed("status")}, created_at, ${LISTED_ID});
CREATE INDEX runfold_streams_by_root ON ${schema}.runfold_streams (root, created_at, ${LISTED_ID});
CREATE INDEX runfold_streams_by_parent ON ${schema}.runfold_streams (parent, created_at, ${LISTED_ID})
  WHERE parent IS NOT NULL;
CREATE INDEX runfold_streams_at_top ON ${schema}.runfold_streams (created_at, ${LISTED_ID}) WHERE parent IS NULL;
CREATE INDEX runfold_streams_closed ON ${schema}.runfold_streams (created_at, ${LISTED_ID})
  WHERE closed_at IS NOT NULL;
CREATE INDEX runfold_streams_by_closed_at ON ${schema}.runfold_streams (closed_at) WHERE closed_at IS NOT NULL;
CREATE INDEX runfold_streams_by_claimable_at ON ${schema}.runfold_streams (claimable_at)
  WHERE claimable_at IS NOT NULL;
CREATE INDEX runfold_streams_by_lane ON ${schema}.runfold_streams (${indexed("route")}, ${indexed("name")}, claimable_at)
  WHERE claimable_at IS NOT NULL;

CREATE TABLE ${schema}.runfold_records (
  stream_key bigint NOT NULL,
  position bigint NOT NULL,
  record text NOT NULL,
  PRIMARY KEY (stream_key, position)
);`

export const HEADER_COLUMNS =
  "stream_id, incarnation, version, kind, name, parent, root, created_at, updated_at, " +
  "status, open, held, route, due_at, lease_until, owner"

export type Row = ReadonlyArray<unknown>

// A `bigint` arrives as a string, or as whatever the application's client makes of it.
const timeOf = (value: unknown): number | null => (value === null ? null : Number(value))

/** From a row that starts with `HEADER_COLUMNS`. */
export const headerOf = (row: Row): StreamHeader => ({
  streamId: row[0] as string,
  incarnation: row[1] as string,
  version: Number(row[2]),
  kind: row[3] as string,
  name: row[4] as string,
  parent: row[5] as string | null,
  root: row[6] as string,
  createdAt: Number(row[7]),
  updatedAt: Number(row[8]),
  status: row[9] as string,
  open: row[10] as boolean,
  held: row[11] as boolean,
  route: row[12] as string,
  dueAt: timeOf(row[13]),
  leaseUntil: timeOf(row[14]),
  owner: row[15] as string | null
})

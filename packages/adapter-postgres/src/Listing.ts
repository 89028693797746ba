/** A filter as a query whose conditions are in the very terms of the indexes, so that the planner can choose one. */
import type { StreamFilter } from "@runfold/core"
import { HEADER_COLUMNS, indexed, INDEXED_CHARACTERS, LISTED_ID } from "./Tables.ts"

/** `schema` is quoted. The filter's `status`, if given, is not empty. */
export const listQuery = (schema: string, filter: StreamFilter): { text: string; values: Array<unknown> } => {
  const values: Array<unknown> = []
  const bind = (value: unknown) => `$${values.push(value)}`
  // A second condition on the same column would mislead the planner's estimate, so only a long text gets one.
  const equals = (column: string, value: string) => {
    const parameter = bind(value)
    const start = `${indexed(column)} = ${indexed(parameter)}`
    return value.length < INDEXED_CHARACTERS ? start : `${start} AND ${column} = ${parameter}`
  }

  const { name, parent, root, open, idPrefix, updatedBefore, dueBy, after } = filter
  const where = [equals("kind", filter.kind)]
  if (name !== undefined) where.push(equals("name", name))
  if (parent !== undefined) where.push(parent === null ? "parent IS NULL" : `parent = ${bind(parent)}`)
  if (root !== undefined) where.push(`root = ${bind(root)}`)
  if (open !== undefined) where.push(open ? "open" : "closed_at IS NOT NULL")
  if (idPrefix !== undefined) where.push(`stream_id LIKE ${bind(`${idPrefix.replace(/[\\%_]/g, "\\$&")}%`)}`)
  if (updatedBefore !== undefined) where.push(`${open === false ? "closed_at" : "updated_at"} < ${bind(updatedBefore)}`)
  if (dueBy !== undefined) where.push(`claimable_at <= ${bind(dueBy)}`)
  if (after !== undefined)
    where.push(`(created_at, ${LISTED_ID}) < (${bind(after.createdAt)}, ${bind(after.streamId)})`)

  const page = `ORDER BY created_at DESC, ${LISTED_ID} DESC LIMIT ${bind(filter.limit)}`
  // Due streams are found first and sorted afterwards. The planner tends to overrate how many there are, and would
  // then look for them in order, through every stream that waits.
  const fence = dueBy === undefined ? "" : "OFFSET 0"
  const select = (...more: Array<string>) =>
    `SELECT * FROM (
      SELECT ${HEADER_COLUMNS} FROM ${schema}.runfold_streams WHERE ${[...where, ...more].join(" AND ")} ${fence}
    ) matching ${page}`
  if (filter.status === undefined) return { text: select(), values }
  // An index gives the order for one status at a time.
  const branches = [...new Set(filter.status)].map((status) => `(${select(equals("status", status))})`)
  return { text: `SELECT * FROM (${branches.join(" UNION ALL ")}) merged ${page}`, values }
}

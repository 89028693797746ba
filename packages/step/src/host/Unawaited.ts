/** Words for steps that code has left unfinished. */
const MAX_NAMED_STEPS = 10

export const describeUnawaited = (subject: string, stepIds: ReadonlyArray<string>): string => {
  const named = stepIds.slice(0, MAX_NAMED_STEPS).map((stepId) => JSON.stringify(stepId.slice(0, 200)))
  const more = stepIds.length > named.length ? ` and ${stepIds.length - named.length} more` : ""
  return `${subject} returned without awaiting ${named.join(", ")}${more}. Unawaited steps are abandoned: await them, as with Promise.all`
}

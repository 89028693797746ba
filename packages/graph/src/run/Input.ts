/** What `submit` takes for a graph. A string alone stands for `{ arguments }`. */
export interface GraphInput {
  /** `$ARGUMENTS`. */
  readonly arguments?: string | undefined
  /** `$INPUTS.name`: an object of JSON values. */
  readonly inputs?: unknown
  /** `$CONTEXT`. */
  readonly context?: string | undefined
  /** `$BASE_BRANCH`. Defaults to the default branch of the git remote. */
  readonly baseBranch?: string | undefined
  /** Where nodes run, in every turn. Defaults to the runner's `cwd`. */
  readonly cwd?: string | undefined
}

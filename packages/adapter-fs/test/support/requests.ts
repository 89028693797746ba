import type { AppendRequest, HeaderPatch } from "@runfold/core"

export const creation = (streamId: string, records = ["{}"], fields = {}): AppendRequest => ({
  streamId,
  incarnation: "first",
  expect: {
    _tag: "New",
    header: {
      kind: "run",
      name: "order",
      parent: null,
      root: streamId,
      createdAt: 0,
      status: "pending",
      open: true,
      held: false,
      route: "any",
      dueAt: null,
      leaseUntil: null,
      owner: null,
      ...fields
    }
  },
  records,
  now: 0
})

export const addition = (streamId: string, records = ["{}"], patch: HeaderPatch = {}): AppendRequest => ({
  streamId,
  incarnation: "first",
  expect: { _tag: "Open" },
  records,
  patch,
  now: 0
})

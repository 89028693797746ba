/**
 * A disk with a cache in front of it. It promises only what POSIX does: a file's sync keeps its content but not its
 * name, a folder's sync keeps its names, and whatever was not synced may reach the disk in part and in any order.
 */
type Change = { readonly at: number; readonly bytes: Buffer } | { readonly size: number }

export interface FileNode {
  readonly type: "File"
  cached: Buffer
  stored: Buffer
  pending: Array<Change>
  linked: boolean
}

export interface FolderNode {
  readonly type: "Directory"
  cached: Map<string, Node>
  stored: Map<string, Node>
  pending: Array<readonly [name: string, node: Node | undefined]>
}

export type Node = FileNode | FolderNode

/** Chooses which of a node's unsynced changes reach the disk, and in which order. */
export type Fate = <A>(pending: ReadonlyArray<A>, type: Node["type"]) => ReadonlyArray<A>

/** Smaller than a real one, so that a short append spans several. */
const SECTOR = 128

export const newFile = (content: Buffer = Buffer.alloc(0)): FileNode => ({
  type: "File",
  cached: content,
  stored: content,
  pending: [],
  linked: true
})

export const newFolder = (entries = new Map<string, Node>()): FolderNode => ({
  type: "Directory",
  cached: entries,
  stored: new Map(entries),
  pending: []
})

const resized = (content: Buffer, size: number): Buffer => {
  const next = Buffer.alloc(size)
  content.copy(next)
  return next
}

const changed = (content: Buffer, change: Change): Buffer => {
  if ("size" in change) return resized(content, change.size)
  const next = resized(content, Math.max(content.length, change.at + change.bytes.length))
  change.bytes.copy(next, change.at)
  return next
}

const relinked = (entries: Map<string, Node>, [name, node]: FolderNode["pending"][number]) => {
  if (node) entries.set(name, node)
  else entries.delete(name)
  return entries
}

export const write = (file: FileNode, at: number, bytes: Buffer): void => {
  file.cached = changed(file.cached, { at, bytes })
  for (let from = at; from < at + bytes.length;) {
    const to = Math.min(at + bytes.length, (Math.floor(from / SECTOR) + 1) * SECTOR)
    file.pending.push({ at: from, bytes: bytes.subarray(from - at, to - at) })
    from = to
  }
}

export const truncate = (file: FileNode, size: number): void => {
  file.cached = resized(file.cached, size)
  file.pending.push({ size })
}

export const link = (folder: FolderNode, name: string, node: Node | undefined): void => {
  relinked(folder.cached, [name, node])
  folder.pending.push([name, node])
}

export const sync = (node: Node): void => {
  if (node.type === "File") node.stored = node.pending.reduce(changed, node.stored)
  else node.stored = node.pending.reduce(relinked, node.stored)
  node.pending = []
}

const mapEntries = (entries: Map<string, Node>, f: (node: Node) => Node) =>
  new Map([...entries].map(([name, node]) => [name, f(node)]))

/** What the machine finds when the power comes back. The given volume is not changed. */
export const afterPowerCut = <N extends Node>(node: N, fate: Fate): N => {
  if (node.type === "File") return newFile(fate(node.pending, "File").reduce(changed, node.stored)) as N
  const entries = fate(node.pending, "Directory").reduce(relinked, new Map(node.stored))
  return newFolder(mapEntries(entries, (child) => afterPowerCut(child, fate))) as N
}

/** What the next process finds when this one is killed: all of its changes, still not synced. */
export const afterKill = (root: FolderNode): FolderNode => {
  const copies = new Map<Node, Node>()
  const copy = (node: Node): Node => {
    const known = copies.get(node)
    if (known) return known
    const made: Node =
      node.type === "File"
        ? { ...node, pending: [...node.pending] }
        : {
            type: "Directory",
            cached: mapEntries(node.cached, copy),
            stored: mapEntries(node.stored, copy),
            pending: node.pending.map(([name, child]) => [name, child && copy(child)])
          }
    copies.set(node, made)
    return made
  }
  return copy(root) as FolderNode
}

/** Equal for volumes that a process could not tell apart. */
export const fingerprint = (node: Node): string =>
  node.type === "File"
    ? JSON.stringify(node.cached.toString("latin1"))
    : `{${[...node.cached]
        .map(([name, child]) => `${name}:${fingerprint(child)}`)
        .sort()
        .join()}}`

export * as FsStore from "./FsStore.ts"

declare module "fs-native-extensions" {
  export function tryLock(fd: number, options: { readonly shared: boolean }): boolean
}

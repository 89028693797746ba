/** Nodes rely on process groups, signals and `ps`. A `bash.exe` on Windows gives none of them. */
export const NEEDS_POSIX = "Graphs need a POSIX system, such as Linux, macOS or, on Windows, WSL"

export const isPosix = (): boolean => process.platform !== "win32"

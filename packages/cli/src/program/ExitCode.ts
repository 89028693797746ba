export const ExitCode = {
  done: 0,
  failed: 1,
  usage: 2,
  paused: 3,
  stopped: 4,
  SIGHUP: 129,
  SIGINT: 130,
  SIGTERM: 143
} as const

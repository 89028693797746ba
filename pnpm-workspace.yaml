packages:
  - packages/*
  - bench
  - examples
  - tests
  - tooling

# `pnpm SCRIPT` installs first, so a fresh clone needs one command.
verifyDepsBeforeRun: install
# .npmrc turns scripts off for npm, which would compile SQLite twice when it installs from a git URL.
ignoreScripts: false
allowBuilds:
  better-sqlite3: true
  esbuild: false
  msgpackr-extract: false
  "@parcel/watcher": false

/** Where a command's output goes. Everything given to it is printable already: see `Text`. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { type Paint, paintFor } from "./Style.ts"
import * as Text from "./Text.ts"

export class Channel {
  readonly paint: Paint
  /** The reader has gone, as `head` does. A run must not die of that, so later writes are dropped. */
  readonly closed: Effect.Effect<void>
  private readonly gone = Effect.unsafeMakeLatch()
  private isGone = false

  constructor(readonly stream: NodeJS.WriteStream) {
    this.paint = paintFor(stream)
    this.closed = this.gone.await
    stream.on("error", () => {
      this.isGone = true
      this.gone.unsafeOpen()
    })
  }

  /** Whether the cursor can be moved back over what was written. */
  get isLive(): boolean {
    return this.stream.isTTY === true && process.env["TERM"] !== "dumb"
  }

  write(line: string): void {
    if (!this.isGone) this.stream.write(`${line}\n`)
  }

  /** Completes once the text has been handed over, so a slow reader slows the writer. */
  text(text: string): Effect.Effect<void> {
    return Effect.async((resume) => {
      if (this.isGone) resume(Effect.void)
      else this.stream.write(text, () => resume(Effect.void))
    })
  }

  lines(lines: Iterable<string>): Effect.Effect<void> {
    return this.text(Array.from(lines, (line) => `${line}\n`).join(""))
  }
}

export class Printer {
  readonly out = new Channel(process.stdout)
  readonly err = new Channel(process.stderr)
  /** Set by a live display, which must take itself off the screen while something else is written. */
  interceptWrite: (write: () => void) => void = (write) => write()

  constructor(readonly json: boolean) {}

  /** Progress goes to stdout, unless that is kept for JSON. */
  get progress(): Channel {
    return this.json ? this.err : this.out
  }

  /** The command's result: `data` with `--json`, else the lines. */
  result(data: unknown, lines: (paint: Paint) => Iterable<string>): Effect.Effect<void> {
    return Effect.suspend(() => this.out.lines(this.json ? [Text.json(data)] : lines(this.out.paint)))
  }

  /** A remark on stderr. */
  note(text: string): void {
    this.interceptWrite(() => this.err.write(text))
  }

  error(text: string): void {
    this.note(`${this.err.paint("red", "error:")} ${text}`)
  }

  warn(text: string): void {
    this.note(`${this.err.paint("yellow", "warning:")} ${text}`)
  }
}

export class Output extends Context.Tag("@runfold/cli/Output")<Output, Printer>() {}

/** The end of what a program wrote, for the message of its failure. */
import { stripVTControlCharacters } from "node:util"

const MAX_LINES = 20
const MAX_LENGTH = 2000
const CUT = "[earlier output is cut]"

/** Give it text that is masked already, since a cut may fall inside a secret. */
export class LastLines {
  private end = ""
  private isCut = false

  add(masked: string): void {
    const text = this.end + masked
    this.isCut ||= text.length > MAX_LENGTH
    this.end = text.slice(-MAX_LENGTH)
  }

  get text(): string {
    const lines = stripVTControlCharacters(this.end).trim().split(/\r?\n/)
    return [...(this.isCut || lines.length > MAX_LINES ? [CUT] : []), ...lines.slice(-MAX_LINES)].join("\n")
  }
}

export const withLastLines = (message: string, lines: string): string =>
  lines === "" ? message : `${message}:${lines.includes("\n") ? "\n" : " "}${lines}`

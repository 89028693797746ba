import { readFileSync } from "node:fs"

/** The fenced blocks of one language in a page of the manual, by its path in the checkout. */
export const blocksOf = (page, language) =>
  [...readFileSync(new URL(`../../${page}`, import.meta.url), "utf8").matchAll(/^```(\w*)\n([^]*?)^```$/gm)]
    .filter((match) => match[1] === language)
    .map((match) => match[2])

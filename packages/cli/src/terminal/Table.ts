import stringWidth from "string-width"

/** Lines with aligned columns. Cells are printable already, and may be coloured. */
export const table = (rows: ReadonlyArray<ReadonlyArray<string>>): Array<string> => {
  const measured = rows.map((row) =>
    row.map((text, i) => ({ text, width: i < row.length - 1 ? stringWidth(text) : 0 }))
  )
  const widths: Array<number> = []
  for (const row of measured) row.forEach(({ width }, i) => (widths[i] = Math.max(widths[i] ?? 0, width)))
  return measured.map((row) =>
    row
      .map(({ text, width }, i) => text + " ".repeat((widths[i] ?? 0) - width))
      .join("  ")
      .trimEnd()
  )
}

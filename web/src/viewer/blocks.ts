/** A passage as the blocks that it is typeset in. */
import type { Passage } from "../api/types";
import { unitOffset } from "../text/spans";

/** `offset` is where the text stands in its passage, in UTF-16 units. */
export type Piece = { text: string; offset: number };
export type Block = Piece & { kind: Passage["parts"][number]["kind"] };
export type Table = { kind: "table"; rows: { isHeader: boolean; cells: Piece[] }[] };

const CELL_SEPARATOR = " | ";

function cellsOf({ text, offset }: Piece): Piece[] {
  let next = offset;
  return text.split(CELL_SEPARATOR).map((cell) => {
    const piece = { text: cell, offset: next };
    next += cell.length + CELL_SEPARATOR.length;
    return piece;
  });
}

/** The blocks from code point `from` on, with neighbouring rows gathered into tables. */
export function blocksOf({ text, parts }: Pick<Passage, "text" | "parts">, from = 0) {
  const blocks: (Block | Table)[] = [];
  const known: Passage["parts"] = parts.length ? parts : [{ kind: "paragraph", start: 0 }];
  for (const [index, { kind, start }] of known.entries()) {
    const offset = unitOffset(text, Math.max(start, from));
    const end = unitOffset(text, known[index + 1]?.start ?? Infinity);
    const piece = { text: text.slice(offset, end).replace(/\n+$/, ""), offset };
    if (!piece.text) continue;
    if (kind !== "table_header" && kind !== "table_row") {
      blocks.push({ kind, ...piece });
      continue;
    }
    const row = { isHeader: kind === "table_header", cells: cellsOf(piece) };
    const last = blocks.at(-1);
    if (last?.kind === "table") last.rows.push(row);
    else blocks.push({ kind: "table", rows: [row] });
  }
  return blocks;
}

import type { Passage, Section } from "../api/types";
import { Marked } from "../text/Marked";
import { quoteSpan, termSpans } from "../text/spans";
import { blocksOf, type Piece, type Table } from "./blocks";

const HEADING_EMS = [1.55, 1.25, 1.08];

export function Heading({ section, terms }: { section: Section; terms: string[] }) {
  return (
    <div
      role="heading"
      aria-level={section.level + 1}
      dir="auto"
      className="mt-[1.3em] mb-[0.4em] leading-tight font-semibold"
      style={{ fontSize: `${HEADING_EMS[section.level - 1] ?? 1}em` }}
    >
      <Marked text={section.title} spans={termSpans(section.title, terms)} />
    </div>
  );
}

function Grid({ table, show }: { table: Table; show: (piece: Piece) => React.ReactNode }) {
  return (
    <div tabIndex={0} className="overflow-x-auto">
      <table>
        <tbody>
          {table.rows.map(({ isHeader, cells }, row) => (
            <tr key={row}>
              {cells.map((cell) => {
                const Cell = isHeader && cell.text.trim() ? "th" : "td";
                return <Cell key={cell.offset}>{show(cell)}</Cell>;
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A passage from code point `from` on, with its quote or else the terms marked. */
export function Blocks(props: { passage: Passage; from: number; terms: string[]; quote?: string }) {
  const { passage } = props;
  const quoted = quoteSpan(passage.text, props.quote);
  const spans = quoted ? [quoted] : termSpans(passage.text, props.terms);
  const show = (piece: Piece) => <Marked {...piece} spans={spans} />;
  return (
    <div className="blocks">
      {blocksOf(passage, props.from).map((block, index) => {
        if (block.kind === "table") return <Grid key={index} table={block} show={show} />;
        const Tag = block.kind === "code" ? "pre" : "p";
        return (
          <Tag key={index} dir="auto" data-kind={block.kind}>
            {show({ text: block.text, offset: block.offset })}
          </Tag>
        );
      })}
    </div>
  );
}

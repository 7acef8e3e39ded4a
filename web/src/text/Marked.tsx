import type { ReactNode } from "react";
import type { Span } from "./spans";

/** Text with `spans` marked. They are in order, and `text` stands at `offset` in what they span. */
export function Marked(props: { text: string; spans: Span[]; offset?: number }) {
  const { text, spans, offset = 0 } = props;
  const pieces: ReactNode[] = [];
  let done = 0;
  for (const span of spans) {
    const start = Math.max(done, span[0] - offset);
    const end = Math.min(text.length, span[1] - offset);
    if (start >= end) continue;
    pieces.push(text.slice(done, start), <mark key={start}>{text.slice(start, end)}</mark>);
    done = end;
  }
  return [...pieces, text.slice(done)];
}

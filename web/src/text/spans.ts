/** Stretches of text to mark. Offsets here count UTF-16 units; the server's count code points. */
export type Span = [start: number, end: number];

/** Scripts that are written without spaces, or that glue particles on, have no word edges to keep. */
const SPACED = "[\\p{sc=Latin}\\p{sc=Greek}\\p{sc=Cyrillic}\\p{N}]";
const IS_SPACED = new RegExp(SPACED, "u");

export function unitOffset(text: string, codePoints: number) {
  let offset = 0;
  for (let seen = 0; seen < codePoints && offset < text.length; seen++) {
    offset += (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
  }
  return offset;
}

export const codePointOffset = (text: string, units: number) => [...text.slice(0, units)].length;

const literal = (text: string) =>
  text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");

const spansOf = (text: string, pattern: string): Span[] =>
  [...text.matchAll(new RegExp(pattern, "giu"))].map((m) => [m.index, m.index + m[0].length]);

/** Where the terms stand as whole words. */
export function termSpans(text: string, terms: string[]): Span[] {
  const patterns = terms
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .map((term) => {
      const before = IS_SPACED.test(term.charAt(0)) ? `(?<!${SPACED})` : "";
      const after = IS_SPACED.test(term.slice(-1)) ? `(?!${SPACED})` : "";
      return before + literal(term) + after;
    });
  return patterns.length ? spansOf(text, patterns.join("|")) : [];
}

/** Where a quote first stands, whatever its case and spacing. */
export function quoteSpan(text: string, quote: string | undefined): Span | undefined {
  const words = quote?.replace(/^…|…$/g, "").trim();
  return words ? spansOf(text, literal(words))[0] : undefined;
}

/** The stretch of about `length` units that holds the most different terms, cut between words. */
export function snippet(text: string, terms: string[], length = 260) {
  const flat = text.replace(/\s+/g, " ");
  const spans = termSpans(flat, terms);
  const lead = Math.floor(length / 5);
  const variety = (from: number) =>
    new Set(
      spans
        .filter(([start, end]) => start >= from && end <= from + length - lead)
        .map((span) => flat.slice(...span).toLowerCase()),
    ).size;
  const best = spans.reduce((a, [start]) => (variety(start) > variety(a) ? start : a), 0);
  const wordStart = (near: number) => {
    const space = flat.lastIndexOf(" ", near);
    if (near - space < 20) return space + 1;
    return near - Number(/[\udc00-\udfff]/.test(flat.charAt(near)));
  };
  const start = best > lead ? wordStart(best - lead) : 0;
  const end = start + length < flat.length ? wordStart(start + length) : flat.length;
  return `${start ? "…" : ""}${flat.slice(start, end).trim()}${end < flat.length ? "…" : ""}`;
}

import type { Span } from "../text/spans";

const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+/gu;
const MOST_COMPARISONS = 4_000_000;

/** The stretches of `text` that are not in its longest run of words in common with `other`. */
export function differences(text: string, other: string): Span[] {
  const ours = [...text.matchAll(WORD)];
  const theirs = other.match(WORD) ?? [];
  if (ours.length * theirs.length > MOST_COMPARISONS) return [];
  const width = theirs.length + 1;
  const table = new Uint16Array((ours.length + 1) * width);
  const common = (i: number, j: number) => table[i * width + j] ?? 0;
  for (let i = ours.length - 1; i >= 0; i--) {
    for (let j = theirs.length - 1; j >= 0; j--) {
      table[i * width + j] =
        ours[i]?.[0] === theirs[j]
          ? common(i + 1, j + 1) + 1
          : Math.max(common(i + 1, j), common(i, j + 1));
    }
  }
  const spans: Span[] = [];
  let j = 0;
  for (const [i, word] of ours.entries()) {
    while (j < theirs.length && word[0] !== theirs[j] && common(i, j + 1) > common(i + 1, j)) j++;
    if (word[0] === theirs[j]) {
      j++;
      continue;
    }
    const last = spans.at(-1);
    const end = word.index + word[0].length;
    if (last && !text.slice(last[1], word.index).trim()) last[1] = end;
    else spans.push([word.index, end]);
  }
  return spans;
}

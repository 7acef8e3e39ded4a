/** Where the user is. All of it lives in the query string, so every view has an address. */

const KEYS = [
  "doc",
  "page",
  "at", // the passage or section that is marked
  "quote", // the cited words within it
  "terms", // the words that a search matched, joined by TERM_SEPARATOR
  "anchor", // the target of a link within an EPUB
  "tab",
  "edit",
  "view", // the library's tab, while no document is open
  "panel",
  "q",
  "mode",
  "scope",
  "chat",
] as const;

export const TERM_SEPARATOR = "|";

export type Place = { [Key in (typeof KEYS)[number]]?: string };

export function parsePlace(search: string): Place {
  const params = new URLSearchParams(search);
  return Object.fromEntries(KEYS.filter((key) => params.get(key)).map((k) => [k, params.get(k)]));
}

export function placeAddress(place: Place) {
  const pairs = KEYS.flatMap((key) => (place[key] ? [[key, place[key]]] : []));
  return pairs.length ? `/?${new URLSearchParams(pairs)}` : "/";
}

/** Spread into a change of place to drop whatever was marked. */
export const UNMARKED: Place = {
  at: undefined,
  quote: undefined,
  terms: undefined,
  anchor: undefined,
};

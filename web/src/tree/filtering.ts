import type { Doc, Schema } from "../api/types";
import { quoteSpan } from "../text/spans";
import { folderItems, type Item, shelve } from "./items";

type Match = Schema<"Match">;

const LEAD_CHARS = 8;

/** A row is narrow, so a passage's excerpt starts at the word that matches. */
function fromMatch(excerpt: string, text: string) {
  const [at = 0] = quoteSpan(excerpt, text) ?? [];
  const start = Math.max(excerpt.lastIndexOf(" ", at) + 1, at - LEAD_CHARS);
  return start ? `…${excerpt.slice(start)}` : excerpt;
}

/** The documents whose title or path holds `text`, and the way down to each matching node. */
export function filteredItems(documents: Doc[], text: string, matches: Match[]): Item[] {
  const wanted = text.toLowerCase();
  const byId = new Map(documents.map((doc) => [doc.id, doc]));
  const children = new Map<string, Item[]>();

  function attach(parentKey: string, item: Item) {
    const siblings = children.get(parentKey) ?? [];
    children.set(parentKey, siblings);
    if (!siblings.some((each) => each.key === item.key)) siblings.push(item);
  }
  function inside(key: string): Item["children"] {
    const items = children.get(key);
    return items && (() => items.map((item) => ({ ...item, children: inside(item.key) })));
  }

  for (const match of matches.toSorted((a, b) => (a.page_num ?? 0) - (b.page_num ?? 0))) {
    const doc = byId.get(match.doc_id);
    let parentKey = match.doc_id;
    for (const { id, title } of match.ancestors) {
      attach(parentKey, { key: id, kind: "section", label: title, doc });
      parentKey = id;
    }
    const { id: key, kind, page_num: page } = match;
    const label = kind === "passage" ? fromMatch(match.text, text) : match.text;
    attach(parentKey, { key, kind, label, page, doc });
  }
  const kept = documents.filter(
    (doc) =>
      children.has(doc.id) || `${doc.title}\n${doc.library_path}`.toLowerCase().includes(wanted),
  );
  return folderItems(shelve(kept), (doc) => inside(doc.id));
}

import { ancestorFolders } from "../../api/paths";
import type { Doc, Schema } from "../../api/types";
import { quoteSpan } from "../../ui/spans";
import { documentItem, folderItem, type TreeItem } from "./items";

type Match = Schema<"Match">;

const LEAD_CHARS = 8;
const collator = new Intl.Collator(undefined, { numeric: true });

/** A row is narrow, so a passage's excerpt starts at the word that matches. */
function trimToMatch(excerpt: string, text: string) {
  const [at = 0] = quoteSpan(excerpt, text) ?? [];
  const start = Math.max(excerpt.lastIndexOf(" ", at) + 1, at - LEAD_CHARS);
  return start ? `…${excerpt.slice(start)}` : excerpt;
}

/** Puts documents in their folders, from `depth` folders below the top of the library on. */
function nest(documents: Doc[], toItem: (doc: Doc) => TreeItem, depth = 0): TreeItem[] {
  const byFolder = new Map<string | undefined, Doc[]>();
  for (const doc of documents) {
    const path = ancestorFolders(doc.library_path)[depth];
    byFolder.set(path, [...(byFolder.get(path) ?? []), doc]);
  }
  const items = [...byFolder].flatMap(([path, inside]) => {
    if (path === undefined) return inside.map(toItem);
    const folder = { path, count: inside.length, ids: inside.map((doc) => doc.id) };
    return folderItem(folder, () => nest(inside, toItem, depth + 1));
  });
  return items.sort((a, b) => +!a.folder - +!b.folder || collator.compare(a.label, b.label));
}

/** Builds a tree of some documents, and of the nodes in them that match `text`. */
export function filteredItems(documents: Doc[], text: string, matches: Match[]): TreeItem[] {
  const byId = new Map(documents.map((doc) => [doc.id, doc]));
  const children = new Map<string, TreeItem[]>();

  function attach(parentKey: string, item: TreeItem) {
    const siblings = children.get(parentKey) ?? [];
    children.set(parentKey, siblings);
    if (!siblings.some((each) => each.key === item.key)) siblings.push(item);
  }
  function childrenOf(key: string): TreeItem["children"] {
    const items = children.get(key);
    return items && (() => items.map((item) => ({ ...item, children: childrenOf(item.key) })));
  }

  for (const match of matches.toSorted((a, b) => (a.page_num ?? 0) - (b.page_num ?? 0))) {
    const doc = byId.get(match.doc_id);
    let parentKey = match.doc_id;
    for (const { id, title } of match.ancestors) {
      attach(parentKey, { key: id, kind: "section", label: title, doc });
      parentKey = id;
    }
    const { id: key, kind, page_num: page } = match;
    const label = kind === "passage" ? trimToMatch(match.text, text) : match.text;
    attach(parentKey, { key, kind, label, page, doc });
  }
  return nest([...byId.values()], (doc) => documentItem(doc, () => childrenOf(doc.id)));
}

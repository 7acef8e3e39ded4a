/** The library as a tree of items. An item's children are computed only when it is expanded. */

import { nameOf } from "../../api/paths";
import type { Doc, Passage, Schema, Section, TreeNode } from "../../api/types";
import { pluralize } from "../../ui/format";

export type TreeItem = {
  key: string;
  kind: "folder" | "document" | "section" | "passages" | "passage" | "message";
  label: string;
  children?: () => TreeItem[];
  folder?: Folder;
  doc?: Doc;
  page?: number | null;
  /** Sections and passages in a filtered tree have no `node`, so they cannot be edited there. */
  node?: TreeNode;
  /** The id of the document or section that contains the item. */
  parentId?: string;
};

/** In a filtered tree, a folder stands only for its matching documents, which are `ids`. */
type Folder = { path: string; count: number; ids?: string[] };

export type FolderPage = Schema<"FolderPage">;
/** The fetched pages of each open folder, by their numbers. */
export type FolderPages = Map<string, Map<number, FolderPage | Error>>;
type ChildrenOf = (doc: Doc) => TreeItem["children"];

/** The fetched children of each expanded node. A value is undefined while it is loading. */
export type FetchedNodes<T> = Map<string, T[] | Error | undefined>;

const MAX_LABEL_CHARS = 120;
export const PAGE_ROWS = 100;

/** This stands for every row that has not been fetched. It has no key. */
const PENDING: TreeItem = { key: "", kind: "message", label: "Loading…" };

export const folderKey = (path: string) => `folder:${path}`;
export const passagesKey = (nodeId: string) => `passages:${nodeId}`;

export const folderItem = (folder: Folder, children: TreeItem["children"]): TreeItem => ({
  key: folderKey(folder.path),
  kind: "folder",
  label: nameOf(folder.path),
  ...{ folder, children },
});

export const documentItem = (doc: Doc, childrenOf: ChildrenOf): TreeItem => ({
  key: doc.id,
  kind: "document",
  label: doc.title,
  doc,
  children: childrenOf(doc),
});

/** For each document, the newest page that has it. An older one shows where it used to be. */
function newestPages(pages: FolderPages) {
  const fetched = [...pages.values()]
    .flatMap((folder) => [...folder.values()])
    .filter((page): page is FolderPage => !(page instanceof Error))
    .sort((a, b) => a.version - b.version);
  return new Map(fetched.flatMap((page) => page.documents.map((doc) => [doc.id, page] as const)));
}

/** Every row of a folder has its place from the start, so that no row moves as pages arrive. */
export function folderItems(
  path: string,
  pages: FolderPages,
  childrenOf: ChildrenOf,
  newest = newestPages(pages),
): TreeItem[] {
  const fetched = [...(pages.get(path) ?? [])];
  const error = fetched.map(([, page]) => page).find((page) => page instanceof Error);
  const pending = error ? { ...PENDING, label: error.message } : PENDING;
  const newestFirst = fetched
    .filter((each): each is [number, FolderPage] => !(each[1] instanceof Error))
    .sort(([, a], [, b]) => b.version - a.version);
  const items = new Array<TreeItem>(newestFirst[0]?.[1].total ?? 1).fill(pending);
  const keys = new Set<string>();
  for (const [number, page] of newestFirst) {
    [
      ...page.folders.map(({ value, count }) =>
        folderItem({ path: value, count }, () => folderItems(value, pages, childrenOf, newest)),
      ),
      ...page.documents.map((doc) =>
        newest.get(doc.id) === page ? documentItem(doc, childrenOf) : pending,
      ),
    ].forEach((item, index) => {
      // An older page may have a subfolder that has since moved to another.
      const at = number * PAGE_ROWS + index;
      if (at < items.length && !keys.has(item.key)) items[at] = item;
      keys.add(item.key);
    });
  }
  return items;
}

const message = (parentId: string, label: string): TreeItem[] => [
  { key: `message:${parentId}`, kind: "message", label },
];

export function documentItems(
  doc: Doc,
  outlines: FetchedNodes<Section>,
  passages: FetchedNodes<Passage>,
) {
  function childItems(parentId: string, sections: Section[]): TreeItem[] {
    const fetched = passages.get(parentId);
    const passageItems = (Array.isArray(fetched) ? fetched : []).map<TreeItem>((node) => ({
      key: node.chunk_id,
      kind: "passage",
      label: (node.invisible ? "Invisible: " : "") + node.text.slice(0, MAX_LABEL_CHARS),
      page: node.page_num,
      ...{ doc, node, parentId },
    }));
    if (!sections.length) {
      if (!Array.isArray(fetched)) return message(parentId, fetched?.message ?? "Loading…");
      return passageItems.length ? passageItems : message(parentId, "No passages");
    }
    // Next to subsections, passages are grouped under one row to keep the outline readable.
    const label = pluralize(passageItems.length, "passage");
    const group: TreeItem = { key: passagesKey(parentId), kind: "passages", label, doc, parentId };
    return [
      ...(passageItems.length ? [{ ...group, children: () => passageItems }] : []),
      ...sections.map<TreeItem>((node) => ({
        key: node.id,
        kind: "section",
        label: node.title,
        page: node.page_num,
        children: () => childItems(node.id, node.children),
        ...{ doc, node, parentId },
      })),
    ];
  }
  const outline = outlines.get(doc.id);
  if (Array.isArray(outline)) return childItems(doc.id, outline);
  return message(doc.id, outline?.message ?? "Loading…");
}

/** An item that is visible. `index` is its place among `siblings`. */
export type VisibleRow = {
  item: TreeItem;
  depth: number;
  open: boolean;
  parent?: VisibleRow;
  siblings: TreeItem[];
  index: number;
};

export const keyOf = ({ item, parent, index }: VisibleRow) =>
  item.key || `pending:${index}:${parent?.item.key}`;

export function visibleRows(items: TreeItem[], isOpen: (item: TreeItem) => boolean): VisibleRow[] {
  const rows: VisibleRow[] = [];
  function add(siblings: TreeItem[], parent?: VisibleRow) {
    siblings.forEach((item, index) => {
      const open = !!item.children && isOpen(item);
      const row = { item, depth: parent ? parent.depth + 1 : 0, open, parent, siblings, index };
      rows.push(row);
      if (open) add(item.children?.() ?? [], row);
    });
  }
  add(items);
  return rows;
}

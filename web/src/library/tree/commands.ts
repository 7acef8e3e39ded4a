/** The commands on a tree row, which the pointer, the keyboard and the menu share. */

import { ArrowDown, ArrowUp } from "lucide-react";
import { api, unwrap } from "../../api/client";
import { fetchIds } from "../../api/documents";
import { joinPath, nameOf } from "../../api/paths";
import { CHECKED_PARAMS, checkedQuery, queryClient } from "../../api/queries";
import { type Doc, isPassage, type TreeNode } from "../../api/types";
import type { MenuItems } from "../../ui/menu";
import { navigate, toDocument } from "../../ui/navigation";
import { moveDocument, moveFolder, trashDocuments, trashFolder } from "../documents";
import { openMoveFolder } from "../MoveDialog";
import { type Destination, type NodeDestination, reorderDestination } from "./destinations";
import type { TreeItem, VisibleRow } from "./items";

/** The app supplies these, because they belong to other features. */
export type TreeActions = {
  folderMenu: (path: string, fetchIds: () => Promise<string[]>) => MenuItems;
  documentMenu: (doc: Doc) => MenuItems;
  nodeMenu: (docId: string, node: TreeNode) => MenuItems;
  openRename: (docId: string, id: string, title: string) => void;
  editsOf: (docId: string) => Record<"promote" | "demote", (id: string) => unknown> & {
    move: (id: string, to: NodeDestination) => unknown;
  };
};

/** Returns the ids of the documents that a folder's or a document's row stands for. */
const idsOf = async ({ folder, key }: TreeItem) =>
  folder ? (folder.ids ?? fetchIds({ folder: folder.path })) : [key];

/** The reply to an earlier click must not undo this one. */
let lastChecked: string[] | undefined;

export async function setCheckedSources(doc_ids: string[]) {
  const { queryKey } = checkedQuery;
  await queryClient.cancelQueries({ queryKey });
  const limited = doc_ids.length > 0;
  queryClient.setQueryData(queryKey, (was) => was && { ...was, doc_ids, limited });
  lastChecked = doc_ids;
  try {
    const request = { params: CHECKED_PARAMS, body: { doc_ids } };
    const saved = await unwrap(api.PUT("/api/library/active", request));
    if (lastChecked === doc_ids) queryClient.setQueryData(queryKey, saved);
  } catch (error) {
    queryClient.invalidateQueries({ queryKey });
    throw error;
  }
}

export async function toggleChecked(item: TreeItem) {
  const ids = await idsOf(item);
  const checked = new Set(queryClient.getQueryData(checkedQuery.queryKey)?.doc_ids);
  const allChecked = ids.every((id) => checked.has(id));
  for (const id of ids) allChecked ? checked.delete(id) : checked.add(id);
  return setCheckedSources([...checked]);
}

/** A document opens where it was left. */
export function openItem({ kind, doc, key, page }: TreeItem) {
  if (!doc || kind === "passages") return;
  if (kind !== "document") navigate(toDocument(doc.id, page, { at: key }));
  else navigate(toDocument(doc.id));
}

export function moveItem({ doc, folder, key }: TreeItem, to: Destination, actions: TreeActions) {
  if (!("folder" in to)) return doc && actions.editsOf(doc.id).move(key, to);
  if (folder) return moveFolder(folder.path, joinPath(to.folder, nameOf(folder.path)));
  return doc && moveDocument(doc, joinPath(to.folder, nameOf(doc.library_path)));
}

export function reorder(row: VisibleRow, by: -1 | 1, actions: TreeActions) {
  const to = reorderDestination(row, by);
  return to && moveItem(row.item, to, actions);
}

export function changeLevel(
  { doc, node }: TreeItem,
  direction: "promote" | "demote",
  actions: TreeActions,
) {
  return doc && node && !isPassage(node) && actions.editsOf(doc.id)[direction](node.id);
}

export async function trashItem(item: TreeItem) {
  if (item.folder) await trashFolder(item.folder.path, await idsOf(item));
  else if (item.doc) await trashDocuments([item.doc]);
}

export function renameItem({ kind, folder, doc, key, label }: TreeItem, actions: TreeActions) {
  if (folder) openMoveFolder(folder.path);
  else if (doc && (kind === "document" || kind === "section"))
    actions.openRename(doc.id, key, label);
}

export function rowMenu(row: VisibleRow, actions: TreeActions): MenuItems {
  const { kind, folder, doc, node } = row.item;
  if (folder) return actions.folderMenu(folder.path, () => idsOf(row.item));
  if (doc && kind === "document") return actions.documentMenu(doc);
  if (!doc || !node) return [];
  return [
    [
      !!reorderDestination(row, -1) && {
        label: "Move up",
        icon: ArrowUp,
        run: () => reorder(row, -1, actions),
      },
      !!reorderDestination(row, 1) && {
        label: "Move down",
        icon: ArrowDown,
        run: () => reorder(row, 1, actions),
      },
    ],
    ...actions.nodeMenu(doc.id, node),
  ];
}

import type { KeyboardEvent } from "react";
import { getCanWrite } from "../../api/queries";
import { withErrorToast } from "../../ui/toasts";
import {
  changeLevel,
  renameItem,
  reorder,
  type TreeActions,
  toggleChecked,
  trashItem,
} from "./commands";
import type { VisibleRow } from "./items";

type Controls = {
  moveTo: (index: number) => void;
  toggle: (row: VisibleRow) => void;
  select: (row: VisibleRow) => void;
  showMenu: (row: VisibleRow) => void;
  actions: TreeActions;
};

const PAGE_ROWS = 15;

/** Handles the keys of the WAI-ARIA tree pattern, and the editing shortcuts. */
export function onTreeKey(event: KeyboardEvent, rows: VisibleRow[], at: number, tree: Controls) {
  const row = rows[at];
  if (!row || event.ctrlKey || event.metaKey) return;
  const { item } = row;
  const isDocumentOrFolder = !!item.folder || item.kind === "document";
  const plain: Record<string, () => unknown> = {
    ArrowDown: () => tree.moveTo(at + 1),
    ArrowUp: () => tree.moveTo(at - 1),
    PageDown: () => tree.moveTo(at + PAGE_ROWS),
    PageUp: () => tree.moveTo(at - PAGE_ROWS),
    Home: () => tree.moveTo(0),
    End: () => tree.moveTo(rows.length - 1),
    ArrowRight: () => item.children && (row.open ? tree.moveTo(at + 1) : tree.toggle(row)),
    ArrowLeft: () => (row.open ? tree.toggle(row) : tree.moveTo(rows.indexOf(row.parent ?? row))),
    Enter: () => tree.select(row),
    " ": () => (isDocumentOrFolder ? toggleChecked(item) : tree.select(row)),
    ...(getCanWrite() && {
      Delete: () => isDocumentOrFolder && trashItem(item),
      F2: () => renameItem(item, tree.actions),
    }),
    F10: () => tree.showMenu(row),
    ContextMenu: () => tree.showMenu(row),
    ".": () => tree.showMenu(row),
  };
  const withAlt: typeof plain = {
    ArrowUp: () => reorder(row, -1, tree.actions),
    ArrowDown: () => reorder(row, 1, tree.actions),
    ArrowLeft: () => changeLevel(item, "promote", tree.actions),
    ArrowRight: () => changeLevel(item, "demote", tree.actions),
  };
  if (event.altKey && !getCanWrite()) return;
  const run = (event.altKey ? withAlt : plain)[event.key] ?? typeAhead(event, rows, at, tree);
  if (!run) return;
  event.preventDefault();
  withErrorToast(run);
}

function typeAhead({ key, altKey }: KeyboardEvent, rows: VisibleRow[], at: number, tree: Controls) {
  if (altKey || !/^[\p{L}\p{N}]$/u.test(key)) return undefined;
  const starts = (row: VisibleRow) =>
    row.item.key && row.item.label.toLowerCase().startsWith(key.toLowerCase());
  const next = [...rows.slice(at + 1), ...rows.slice(0, at)].find(starts);
  return () => next && tree.moveTo(rows.indexOf(next));
}

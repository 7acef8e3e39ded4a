import type { Item } from "./items";

/** An item that is visible. `index` is its place among `siblings`. */
export type Row = {
  item: Item;
  depth: number;
  open: boolean;
  parent?: Row;
  siblings: Item[];
  index: number;
};

export function visibleRows(items: Item[], isOpen: (item: Item) => boolean): Row[] {
  const rows: Row[] = [];
  function add(siblings: Item[], parent?: Row) {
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

import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { SearchX } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useCanWrite } from "../../api/queries";
import { useStableCallback } from "../../ui/hooks";
import { openMenu } from "../../ui/menu";
import { useReadingPosition } from "../../ui/navigation";
import { getIsNarrow } from "../../ui/preferences";
import { EmptyState, Loading } from "../../ui/status";
import { openItem, rowMenu, type TreeActions } from "./commands";
import { keyOf, type VisibleRow } from "./items";
import { onTreeKey } from "./keyboard";
import { pageKeyOf } from "./pages";
import { keepExpanded, useTree } from "./store";
import { type Checked, ROW_PX, rowId, TreeRow } from "./TreeRow";
import { useDragAndDrop } from "./useDragAndDrop";
import { useRows } from "./useRows";
import { useScrollToTarget } from "./useScrollToTarget";

type Props = { checked: Checked; actions: TreeActions };

const SCROLL_REST_MS = 50;

/** A virtualised tree. It keeps the focus itself and sets `aria-activedescendant` to a row. */
export function Tree({ checked, actions }: Props) {
  const [pagesInView, setPagesInView] = useState<string[]>([]);
  const { rows, toggle, filter, busy, notice } = useRows(pagesInView);
  const tree = useRef<HTMLDivElement>(null);
  const [focus, setFocus] = useState({ key: "", index: 0 });
  const indexOf = (key?: string | null) =>
    key ? rows.findIndex((row) => row.item.key === key) : -1;
  // If the focused row is removed, the row that takes its place gets the focus.
  const found = indexOf(focus.key);
  const focusedIndex = found < 0 ? Math.min(focus.index, rows.length - 1) : found;

  const position = useReadingPosition().position;
  const current = [position?.passageId, position?.sectionId, position?.docId]
    .map(indexOf)
    .find((n) => n >= 0);

  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => tree.current,
    estimateSize: () => ROW_PX,
    overscan: 10,
    paddingEnd: ROW_PX,
    scrollPaddingStart: ROW_PX,
    scrollPaddingEnd: ROW_PX,
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), Math.max(0, focusedIndex)])].sort(
        (a, b) => a - b,
      ),
  });

  const shown = list
    .getVirtualItems()
    .map(({ index, start }) => ({ row: rows[index] as VisibleRow, index, start }));
  const pageKeys = filter ? "" : [...new Set(shown.map(({ row }) => pageKeyOf(row)))].join("\n");
  // Pages that the scroll bar is only dragged across are not fetched.
  useEffect(() => {
    const keys = pageKeys.split("\n").filter(Boolean);
    const timer = setTimeout(() => setPagesInView(keys), SCROLL_REST_MS);
    return () => clearTimeout(timer);
  }, [pageKeys]);

  function moveTo(wanted: number, align: "auto" | "center" = "auto") {
    const index = Math.max(0, Math.min(wanted, rows.length - 1));
    setFocus({ key: rows[index]?.item.key ?? "", index });
    list.scrollToIndex(index, { align });
  }
  function select(row: VisibleRow) {
    const { key, kind, children } = row.item;
    if (!key) return;
    setFocus({ key, index: indexOf(key) });
    const isGroup = kind === "folder" || kind === "passages";
    const opens = kind === "document" && !row.open && !getIsNarrow();
    if (children && (isGroup || opens)) toggle(row);
    openItem(row.item);
  }
  function showMenu(row: VisibleRow, where?: Parameters<typeof openMenu>[1]) {
    if (!row.item.key) return;
    tree.current?.focus();
    setFocus({ key: row.item.key, index: indexOf(row.item.key) });
    openMenu(rowMenu(row, actions), where ?? (document.getElementById(rowId(row)) as Element));
  }

  // Wait for rows that are still loading, since they would push the target out of view.
  useScrollToTarget(busy ? [] : rows, (index, takesFocus) => {
    if (takesFocus) {
      keepExpanded();
      tree.current?.focus();
    }
    const { startIndex = 0, endIndex = 0 } = list.range ?? {};
    moveTo(index, index >= startIndex && index <= endIndex ? "auto" : "center");
  });
  const isEmpty = !rows.length;
  // A new filter scrolls to the top. Clearing it scrolls back to the reading position.
  useEffect(() => {
    if (filter) tree.current?.scrollTo({ top: 0 });
    else if (!useTree.getState().scrollTarget) {
      useTree.setState({ scrollTarget: useReadingPosition.getState().position });
    }
  }, [filter, isEmpty]);
  const canWrite = useCanWrite();
  const { over, dragProps } = useDragAndDrop(actions);
  const handlers = {
    dragProps,
    onSelect: useStableCallback(select),
    onToggle: useStableCallback(toggle),
    onMenu: useStableCallback(showMenu),
  };

  return (
    <>
      {isEmpty && (busy ? <Loading /> : <EmptyState icon={SearchX} title="Nothing matches" />)}
      <div
        ref={tree}
        role="tree"
        aria-label="Library"
        aria-activedescendant={rows[focusedIndex] && rowId(rows[focusedIndex])}
        aria-busy={busy}
        hidden={isEmpty}
        tabIndex={0}
        onPointerDown={keepExpanded}
        onKeyDownCapture={keepExpanded}
        onKeyDown={(event) =>
          onTreeKey(event, rows, focusedIndex, { moveTo, toggle, select, showMenu, actions })
        }
        className="group/tree min-h-0 flex-1 overflow-y-auto outline-none"
      >
        <div className="relative" style={{ height: list.getTotalSize() }}>
          {shown.map(({ row, index, start }) => (
            <TreeRow
              key={keyOf(row)}
              row={row}
              current={index === current}
              focused={index === focusedIndex}
              checked={checked}
              filter={filter}
              canWrite={canWrite}
              top={start}
              dropZone={over?.key === row.item.key ? over.zone : undefined}
              {...handlers}
            />
          ))}
        </div>
      </div>
      {notice && <p className="caption border-t px-4 py-2">{notice}</p>}
    </>
  );
}

import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { SearchX } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import type { Doc } from "../api/types";
import { useMayWrite } from "../app/access";
import { narrow } from "../app/navigation";
import { openMenu } from "../ui/menu";
import { Empty, Loading } from "../ui/states";
import { useSteady } from "../ui/useSteady";
import { actionsOf, jumpTo } from "./commands";
import { onTreeKey } from "./keys";
import type { Row } from "./rows";
import { keepOpen, reading, sought } from "./state";
import { ROW_PX, rowId, TreeRow } from "./TreeRow";
import { useDragging } from "./useDragging";
import { useRows } from "./useRows";
import { useSeeking } from "./useSeeking";

/** Only the rows in view are drawn. The tree keeps the focus and names its active row. */
export function Tree({ documents, active }: { documents: Doc[]; active: Set<string> }) {
  const { rows, toggle, text, busy, remark } = useRows(documents);
  const tree = useRef<HTMLDivElement>(null);
  const [focus, setFocus] = useState({ key: "", index: 0 });
  const indexes = useMemo(() => new Map(rows.map((row, index) => [row.item.key, index])), [rows]);
  const indexOf = (key?: string | null) => indexes.get(key ?? "") ?? -1;
  // When the active row goes, the one that takes its place is active.
  const found = indexOf(focus.key);
  const at = found < 0 ? Math.min(focus.index, rows.length - 1) : found;

  const spot = reading.useValue();
  const current = [spot?.passageId, spot?.sectionId, spot?.docId].map(indexOf).find((n) => n >= 0);

  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => tree.current,
    estimateSize: () => ROW_PX,
    overscan: 10,
    paddingEnd: ROW_PX,
    scrollPaddingStart: ROW_PX,
    scrollPaddingEnd: ROW_PX,
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), Math.max(0, at)])].sort((a, b) => a - b),
  });

  function moveTo(wanted: number, align: "auto" | "center" = "auto") {
    const index = Math.max(0, Math.min(wanted, rows.length - 1));
    setFocus({ key: rows[index]?.item.key ?? "", index });
    list.scrollToIndex(index, { align });
  }
  function choose(row: Row) {
    const { key, kind, children } = row.item;
    setFocus({ key, index: indexOf(key) });
    const isFold = kind === "folder" || kind === "passages";
    const opens = kind === "document" && !row.open && !narrow.get();
    if (children && (isFold || opens)) toggle(row);
    jumpTo(row.item);
  }
  function showMenu(row: Row, where?: Parameters<typeof openMenu>[1]) {
    tree.current?.focus();
    setFocus({ key: row.item.key, index: indexOf(row.item.key) });
    openMenu(actionsOf(row), where ?? (document.getElementById(rowId(row)) as Element));
  }

  // Rows that are still on their way would push the sought one out of view.
  useSeeking(documents, busy ? [] : rows, (index, asked) => {
    if (asked) {
      keepOpen();
      tree.current?.focus();
    }
    const { startIndex = 0, endIndex = 0 } = list.range ?? {};
    moveTo(index, index >= startIndex && index <= endIndex ? "auto" : "center");
  });
  const isEmpty = !rows.length;
  // Matches are read from the top. Without a filter, the tree returns to what is being read.
  useEffect(() => {
    if (text) tree.current?.scrollTo({ top: 0 });
    else sought.update((asked) => asked ?? reading.get());
  }, [text, isEmpty]);
  const writes = useMayWrite();
  const { over, dragging } = useDragging();
  const handlers = {
    dragging,
    onChoose: useSteady(choose),
    onOpenOrClose: useSteady(toggle),
    onMenu: useSteady(showMenu),
  };

  return (
    <>
      {isEmpty && (busy ? <Loading /> : <Empty icon={SearchX} title="Nothing matches" />)}
      <div
        ref={tree}
        role="tree"
        aria-label="Library"
        aria-activedescendant={rows[at] && rowId(rows[at])}
        aria-busy={busy}
        hidden={isEmpty}
        tabIndex={0}
        onPointerDown={keepOpen}
        onKeyDownCapture={keepOpen}
        onKeyDown={(event) => onTreeKey(event, rows, at, { moveTo, toggle, choose, showMenu })}
        className="group/tree min-h-0 flex-1 overflow-y-auto outline-none"
      >
        <div className="relative" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const row = rows[index] as Row;
            return (
              <TreeRow
                key={row.item.key}
                row={row}
                current={index === current}
                focused={index === at}
                active={active}
                filter={text}
                writes={writes}
                top={start}
                dropZone={over?.key === row.item.key ? over.zone : undefined}
                {...handlers}
              />
            );
          })}
        </div>
      </div>
      {remark && <p className="caption border-t px-4 py-2">{remark}</p>}
    </>
  );
}

import { type DragEvent, useCallback, useRef, useState } from "react";
import { mayWrite } from "../app/access";
import { attempt } from "../ui/toasts";
import { move } from "./commands";
import type { Item } from "./items";
import { dropOn, type Zone } from "./moves";
import type { Row } from "./rows";

/** `dragging` gives a row what lets it be dragged and dropped on; `over` is where it would land. */
export function useDragging() {
  const dragged = useRef<Item>(undefined);
  const [over, setOver] = useState<{ key: string; zone: Zone }>();

  const dragging = useCallback((row: Row) => {
    const { key, kind, node, folder, label } = row.item;
    function dropAt(event: DragEvent) {
      const { top, height } = event.currentTarget.getBoundingClientRect();
      return dragged.current && dropOn(dragged.current, row, (event.clientY - top) / height);
    }
    function finish() {
      dragged.current = undefined;
      setOver(undefined);
    }
    return {
      draggable: mayWrite() && !!(node || folder || kind === "document"),
      onDragStart(event: DragEvent) {
        dragged.current = row.item;
        event.dataTransfer.effectAllowed = "move";
        event.dataTransfer.setData("text/plain", label);
      },
      onDragOver(event: DragEvent) {
        const zone = dropAt(event)?.zone;
        if (zone) event.preventDefault();
        setOver((was) => (was?.key === key && was.zone === zone ? was : zone && { key, zone }));
      },
      onDrop(event: DragEvent) {
        const [item, drop] = [dragged.current, dropAt(event)];
        event.preventDefault();
        finish();
        if (item && drop) attempt(() => move(item, drop.to));
      },
      onDragEnd: finish,
    };
  }, []);
  return { over, dragging };
}

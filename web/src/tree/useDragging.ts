import { type DragEvent, useRef, useState } from "react";
import { mayWrite } from "../app/access";
import { attempt } from "../ui/toasts";
import { move } from "./commands";
import type { Item } from "./items";
import { dropOn, type Zone } from "./moves";
import type { Row } from "./rows";

/** Gives each row the attributes that let it be dragged and dropped on. */
export function useDragging() {
  const dragged = useRef<Item>(undefined);
  const [over, setOver] = useState<{ key: string; zone: Zone }>();

  function dropAt(event: DragEvent, row: Row) {
    const { top, height } = event.currentTarget.getBoundingClientRect();
    return dragged.current && dropOn(dragged.current, row, (event.clientY - top) / height);
  }
  function finish() {
    dragged.current = undefined;
    setOver(undefined);
  }

  return (row: Row) => ({
    draggable: mayWrite() && !!(row.item.node || row.item.folder || row.item.kind === "document"),
    "data-drop": over?.key === row.item.key ? over.zone : undefined,
    onDragStart(event: DragEvent) {
      dragged.current = row.item;
      event.dataTransfer.effectAllowed = "move";
      event.dataTransfer.setData("text/plain", row.item.label);
    },
    onDragOver(event: DragEvent) {
      const zone = dropAt(event, row)?.zone;
      if (zone) event.preventDefault();
      if (over?.key !== row.item.key || over.zone !== zone) {
        setOver(zone && { key: row.item.key, zone });
      }
    },
    onDrop(event: DragEvent) {
      const [item, drop] = [dragged.current, dropAt(event, row)];
      event.preventDefault();
      finish();
      if (item && drop) attempt(() => move(item, drop.to));
    },
    onDragEnd: finish,
  });
}

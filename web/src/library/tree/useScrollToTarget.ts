import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { sectionPath } from "../../api/outline";
import { outlineQuery } from "../../api/queries";
import { folderKey, passagesKey, type VisibleRow } from "./items";
import { useTargetOffsets } from "./pages";
import { autoExpand, useTree } from "./store";

/** Expands the ancestors of the scroll target, and calls `onFound` once its row exists. */
export function useScrollToTarget(
  rows: VisibleRow[],
  onFound: (index: number, takesFocus: boolean) => void,
) {
  const target = useTree((state) => state.scrollTarget);
  const offsets = useTargetOffsets();
  const docId = target?.docId ?? "";
  const outline = useQuery({ ...outlineQuery(docId), enabled: !!offsets }).data;

  useEffect(() => {
    if (!target || !offsets || !outline) return;
    const path = [docId, ...sectionPath(outline, target.sectionId).map((section) => section.id)];
    const parentId = path.at(-1) as string;
    const passageId = target.focus ? target.passageId : undefined;
    const groups = [
      ...Object.keys(offsets).filter(Boolean).map(folderKey),
      ...(passageId ? [passagesKey(parentId)] : []),
    ];
    const nodes = passageId || parentId === docId ? path : path.slice(0, -1);
    const keys = new Map<string, string | null>(groups.map((key) => [key, null]));
    // A single top heading is expanded too, since it would hide all the chapters.
    const [onlySection] = outline.length === 1 ? outline : [];
    if (onlySection?.children.length) keys.set(onlySection.id, docId);
    for (const id of nodes) keys.set(id, docId);
    if (autoExpand(keys)) return; // The effect runs again once the new rows are there.

    const index = rows.findIndex((row) => row.item.key === (passageId ?? parentId));
    if (index < 0) return;
    useTree.setState({ scrollTarget: null });
    onFound(index, !!target.focus);
  });
}

import { go, narrow } from "../app/navigation";
import { createPreference, createStore } from "../ui/store";

/** A spot in a document, down to the deepest node that is known. */
export type Spot = { docId: string; sectionId?: string | null; passageId?: string };

export const treeShown = createPreference("tree", true);
export const filter = createStore("");

/** The keys of open items. A document or section gives its document's id, whose rows it needs. */
export const opened = createStore(new Map<string, string | null>());

/** What is being read, which the tree marks. */
export const reading = createStore<Spot | null>(null);

/** What the tree has yet to scroll to. With `asked` it opens a passage's section and takes focus. */
export const sought = createStore<(Spot & { asked?: boolean }) | null>(null);

export function open(keys: string[], docId: string | null) {
  if (keys.every((key) => opened.get().has(key))) return;
  opened.update((now) => new Map([...now, ...keys.map((key) => [key, docId] as const)]));
}

export const close = (key: string) =>
  opened.update((now) => new Map([...now].filter(([each]) => each !== key)));

export function follow(spot: Spot | null) {
  reading.set(spot);
  if (!sought.get()?.asked || sought.get()?.docId !== spot?.docId) sought.set(spot);
}

export function viewInTree(spot: Spot) {
  filter.set("");
  sought.set({ ...spot, asked: true });
  if (narrow.get()) go({ panel: "tree" });
  else treeShown.set(true);
}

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

export const open = (key: string, docId: string | null) =>
  opened.update((now) => new Map(now).set(key, docId));

/** What was opened only to show the reading position. It closes again as the reader moves on. */
const passing = new Set<string>();

/** Opens the way to a spot in place of the way to the last one. False if nothing had to change. */
export function reveal(way: Map<string, string | null>) {
  const next = new Map([...opened.get(), ...way]);
  const left = [...passing].filter((key) => !way.has(key));
  const entered = [...way.keys()].filter((key) => !opened.get().has(key));
  if (!left.length && !entered.length) return false;
  for (const key of entered) passing.add(key);
  for (const key of left) {
    passing.delete(key);
    next.delete(key);
  }
  opened.set(next);
  return true;
}

/** Once the user works in the tree, its rows must not fold away under the pointer. */
export const keepOpen = () => passing.clear();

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

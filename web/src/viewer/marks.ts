import { isPassage, type Location, locationsOf, type TreeNode } from "../api/types";
import { codePointOffset, quoteSpan } from "../text/spans";
import { createStore } from "../ui/store";

/** What the address marks: a passage or section, perhaps a quote within it, and search terms. */
export type Marks = { node?: TreeNode; quote?: string; terms: string[] };

/** The passage that is pointed at in the side-by-side view, and on which side. */
export const pointed = createStore<string | null>(null);
export const pointedSide = createStore<"original" | "text">("text");

export function point(id: string | null, side: "original" | "text") {
  pointedSide.set(side);
  pointed.set(id);
}

/** Where the quote stands in the original or, without one, the whole node. */
export function markedLocations({ node, quote }: Omit<Marks, "terms">): Location[] {
  if (!node) return [];
  const span = isPassage(node) ? quoteSpan(node.text, quote) : undefined;
  if (!span || !isPassage(node)) return locationsOf(node);
  const [start, end] = [codePointOffset(node.text, span[0]), codePointOffset(node.text, span[1])];
  return node.locations.filter(
    (location, index, all) => location.start < end && (all[index + 1]?.start ?? Infinity) > start,
  );
}

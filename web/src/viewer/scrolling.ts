const SETTLING_MS = 300;
let jumpedAt = -Infinity;

/** The line, in pixels from the top of a view, whose section counts as the one being read. */
export const READING_LINE_PX = 120;

/** Scrolls to a mark. The scrolling that this causes is not the reader's, so the tree ignores it. */
export function jumpTo(element: Element | null | undefined, block: ScrollLogicalPosition) {
  jumpedAt = performance.now();
  element?.scrollIntoView({ block, inline: "nearest" });
}

export const isJumping = () => performance.now() - jumpedAt < SETTLING_MS;

/** The last of `items`, which are in order, that `isPassed`; else the first. */
export function lastPassed<T>(items: ArrayLike<T>, isPassed: (item: T) => boolean): T | undefined {
  let [low, high] = [0, items.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (isPassed(items[middle] as T)) low = middle;
    else high = middle - 1;
  }
  return items[low];
}

import { useEffect, useEffectEvent } from "react";
import { go } from "../app/navigation";
import { UNMARKED } from "../app/place";
import type { Sheet } from "./sheet";
import { touches } from "./useSheet";

const SWIPE_PX = 70;
const SWIPE_MS = 600;

/** Turning one page adds nothing to the browser's history, so Back undoes the last jump. */
export function turnTo({ page, pages, marks }: Sheet, wanted: number) {
  if (wanted < 1 || wanted > pages.length) return;
  const keepsMark = marks.node && touches(marks.node, wanted);
  const replace = Math.abs(wanted - page.page_num) === 1;
  go({ ...(!keepsMark && UNMARKED), page: String(wanted) }, { replace });
}

/** Whether a sideways stroke from here already pans something, or moves a text cursor. */
function isTaken(element: Element | null): boolean {
  if (!element) return (visualViewport?.scale ?? 1) > 1.01;
  const scrolls =
    element === element.ownerDocument.scrollingElement ||
    getComputedStyle(element).overflowX === "auto";
  const pans = scrolls && element.scrollWidth > element.clientWidth + 1;
  return pans || element.matches("textarea") || isTaken(element.parentElement);
}

/** A quick sideways stroke of one finger over `surface` turns the page. */
export function useSwipes(surface: GlobalEventHandlers | null, sheet: Sheet) {
  const turn = useEffectEvent((by: number) => turnTo(sheet, sheet.page.page_num + by));
  useEffect(() => {
    const listening = new AbortController();
    let start: { touch: Touch; time: number } | undefined;
    function onTouchStart({ touches: [touch, second], target, timeStamp: time }: TouchEvent) {
      start = touch && !second && !isTaken(target as Element) ? { touch, time } : undefined;
    }
    function onTouchEnd({ changedTouches: [end], timeStamp }: TouchEvent) {
      if (!start || !end || timeStamp - start.time > SWIPE_MS) return;
      const [across, down] = [end.clientX - start.touch.clientX, end.clientY - start.touch.clientY];
      if (Math.abs(across) > Math.max(SWIPE_PX, 2 * Math.abs(down))) turn(-Math.sign(across));
    }
    const options = { signal: listening.signal, passive: true };
    surface?.addEventListener("touchstart", onTouchStart, options);
    surface?.addEventListener("touchend", onTouchEnd, options);
    return () => listening.abort();
  }, [surface]);
}

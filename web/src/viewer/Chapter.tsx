import { useEffect, useLayoutEffect, useMemo, useState } from "react";
import { addresses } from "../api/addresses";
import { idOf, isPassage } from "../api/types";
import { opensElsewhere } from "../app/Link";
import { addressOf, go, jumps, place, toDocument } from "../app/navigation";
import { dark } from "../app/theme";
import { Loading, Notice } from "../ui/states";
import { toast } from "../ui/toasts";
import * as dom from "./chapterDom";
import { markedLocations, point, pointed, pointedSide } from "./marks";
import { isJumping, jumpTo, lastPassed, READING_LINE_PX } from "./scrolling";
import type { Sheet } from "./sheet";
import { useSwipes } from "./turning";
import { textScale } from "./zoom";

function useLinks(chapter: Document, { doc, pages }: Sheet) {
  useEffect(() => {
    const listening = new AbortController();
    for (const link of chapter.querySelectorAll<HTMLElement>("a[data-href]")) {
      const target = dom.linkTarget(link.dataset.href ?? "", pages);
      const to = () => toDocument(doc.id, target?.page, { anchor: target?.anchor });
      // Safari calls no listener in a frame without scripts, so the link also works by itself.
      link.setAttribute("href", addressOf(to()));
      link.setAttribute("target", "_blank");
      const onClick = (event: MouseEvent) => {
        if (opensElsewhere(event)) return;
        event.preventDefault();
        if (target) go(to());
        else toast("That link leads outside the book's chapters.");
      };
      link.addEventListener("click", onClick, listening);
    }
    const passOn = (event: KeyboardEvent) => {
      if (!dispatchEvent(new KeyboardEvent("keydown", event))) event.preventDefault();
    };
    chapter.addEventListener("keydown", passOn, listening);
    return () => listening.abort();
  }, [chapter, doc.id, pages]);
}

function useMarking(chapter: Document, { marks, page }: Sheet) {
  const { anchor = null } = place.useValue();
  const jump = jumps.useValue();
  // A jump scrolls back to the mark.
  useLayoutEffect(() => {
    const here = markedLocations(marks).filter((location) => location.page === page.page_num);
    const elements = dom.elementsAt(chapter, here);
    dom.flag(chapter, "data-mark", marks.node && isPassage(marks.node) ? elements : []);
    dom.markWords(chapter, elements, marks.quote, marks.terms);
    jumpTo(elements[0] ?? dom.elementsAt(chapter, [{ anchor }])[0], "start");
  }, [chapter, marks, page.page_num, anchor, jump]);
}

function useFollowing(chapter: Document, { nodes, linked, onScrolledTo }: Sheet) {
  const placed = useMemo(
    () =>
      nodes.flatMap((node) => dom.elementsOf(chapter, node).map((element) => ({ node, element }))),
    [chapter, nodes],
  );
  useEffect(() => {
    const listening = new AbortController();
    function onScroll() {
      const read = lastPassed(placed, ({ element }) => dom.isPassed(element, READING_LINE_PX));
      if (read && !isJumping()) onScrolledTo(read.node);
    }
    function onPointerOver({ target }: Event) {
      const under = placed.findLast(({ element }) => element.contains(target as Node));
      point(under ? idOf(under.node) : null, "original");
    }
    chapter.addEventListener("scroll", onScroll, listening);
    if (linked) chapter.addEventListener("pointerover", onPointerOver, listening);
    return () => listening.abort();
  }, [chapter, placed, linked, onScrolledTo]);

  // A link's target may be any element, so only the chapter can tell which node it leads to.
  const [{ anchor = null }, jump] = [place.useValue(), jumps.useValue()];
  useEffect(() => {
    if (!anchor) return;
    const target = chapter.getElementById(anchor) ?? chapter.body;
    const reached = placed.find(({ element }) => !dom.isWhollyBefore(element, target));
    if (reached) onScrolledTo(reached.node);
  }, [chapter, placed, anchor, jump, onScrolledTo]);

  const pointedId = pointed.useValue();
  useEffect(() => {
    const own = linked ? placed.filter(({ node }) => idOf(node) === pointedId) : [];
    const elements = own.map(({ element }) => element);
    dom.flag(chapter, "data-pointed", elements);
    if (elements.length && pointedSide.get() === "text") jumpTo(elements[0], "nearest");
  }, [chapter, placed, linked, pointedId]);
}

function Dressing({ chapter, sheet }: { chapter: Document; sheet: Sheet }) {
  const [scale, isDark] = [textScale.useValue(), dark.useValue()];
  useLayoutEffect(() => dom.styleChapter(chapter, scale, isDark), [chapter, scale, isDark]);
  useLinks(chapter, sheet);
  useSwipes(chapter, sheet);
  useMarking(chapter, sheet);
  useFollowing(chapter, sheet);
  return null;
}

/** A chapter of an EPUB. Give it a new key for each, so that the frame adds nothing to history. */
export function Chapter(sheet: Sheet) {
  const { doc, page } = sheet;
  const [chapter, setChapter] = useState<Document | null>();
  const isShown = chapter?.contentType === "text/html";
  return (
    <div className="relative min-h-0 min-w-0 flex-1">
      {chapter === undefined && <Loading />}
      {chapter !== undefined && !isShown && (
        <div className="mx-auto max-w-md p-6">
          <Notice failed>
            This chapter could not be shown. Its text may still be in the Text tab.
          </Notice>
        </div>
      )}
      <iframe
        title={`Chapter ${page.page_num} of ${doc.title}`}
        src={addresses.chapter(doc.id, page.href ?? "")}
        sandbox="allow-same-origin allow-popups allow-popups-to-escape-sandbox"
        onLoad={(event) => setChapter(event.currentTarget.contentDocument)}
        className={`absolute inset-0 size-full ${isShown ? "" : "invisible"}`}
      />
      {isShown && <Dressing chapter={chapter} sheet={sheet} />}
    </div>
  );
}

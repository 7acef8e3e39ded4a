/** What the app does inside an EPUB's frame, which runs no script of its own. */
import upright from "@fontsource-variable/literata/wght.css?inline";
import italic from "@fontsource-variable/literata/wght-italic.css?inline";
import { locationsOf, type Page, type TreeNode } from "../api/types";
import { quoteSpan, termSpans } from "../text/spans";

const STYLE_ID = "treeshelf-style";

const isVertical = (chapter: Document) =>
  !!chapter.defaultView?.getComputedStyle(chapter.body).writingMode.startsWith("vertical");

/** Sets the page like a book. The book's own styles win, but for margins and dark colours. */
export function styleChapter(chapter: Document, scale: number, isDark: boolean) {
  const theme = getComputedStyle(document.documentElement);
  const colour = (name: string) => theme.getPropertyValue(`--color-${name}`);
  const style = chapter.getElementById(STYLE_ID) ?? chapter.createElement("style");
  const darkened = `
    html, body, body * { color: ${colour("ink")} !important; }
    body, body :not(img, svg, [data-mark], [data-pointed]) { background-color: transparent !important; }
    body a[href], body a[href] * { color: ${colour("accent")} !important; }
    img, svg { background-color: #fff; }`;
  style.id = STYLE_ID;
  style.textContent = `
    ${upright}${italic}
    :where(html) { font-family: "Literata Variable", Georgia, serif; line-height: 1.65; }
    img { max-block-size: calc(100vh - 4rem); object-fit: contain; }
    :where(a[href]) { color: ${colour("accent")}; }
    html {
      color-scheme: ${isDark ? "dark" : "light"}; scrollbar-width: thin;
      background: ${colour("paper")} !important; color: ${colour("ink")};
      font-size: ${scale * 106.25}% !important; scroll-padding-block: 6rem;
    }
    body {
      box-sizing: border-box; max-inline-size: 42rem !important;
      margin-inline: auto !important; padding: 2rem 1.25rem !important;
    }
    ${isDark ? darkened : ""}
    [data-mark] { background: ${colour("glow")} !important; box-shadow: 0 0 0 .25rem ${colour("glow")}; }
    [data-pointed] { background: ${colour("tint")} !important; box-shadow: 0 0 0 .25rem ${colour("tint")}; }
    ::highlight(words) { background: ${colour("mark")}; }`;
  chapter.head.append(style);
}

export function elementsAt(chapter: Document, locations: { anchor: string | null }[]) {
  const found = locations.map(({ anchor }) => (anchor ? chapter.getElementById(anchor) : null));
  return [...new Set(found)].filter((element) => element !== null);
}

export const elementsOf = (chapter: Document, node: TreeNode) =>
  elementsAt(chapter, locationsOf(node));

/** Leaves `attribute` on just these elements. */
export function flag(chapter: Document, attribute: string, elements: Element[]) {
  for (const old of chapter.querySelectorAll(`[${attribute}]`)) old.removeAttribute(attribute);
  for (const element of elements) element.setAttribute(attribute, "");
}

function rangesIn(element: Element, quote: string | undefined, terms: string[]) {
  const chapter = element.ownerDocument;
  const walker = chapter.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const pieces: { node: Node; start: number }[] = [];
  let text = "";
  while (walker.nextNode()) {
    pieces.push({ node: walker.currentNode, start: text.length });
    text += walker.currentNode.nodeValue;
  }
  const boundary = (offset: number): [Node, number] => {
    const piece = pieces.findLast(({ start }) => start <= offset) as (typeof pieces)[number];
    return [piece.node, offset - piece.start];
  };
  const quoted = quoteSpan(text, quote);
  return (quoted ? [quoted] : termSpans(text, terms)).map(([start, end]) => {
    const range = chapter.createRange();
    range.setStart(...boundary(start));
    range.setEnd(...boundary(end));
    return range;
  });
}

/** Marks the quote or the terms within `elements`, in browsers that can. */
export function markWords(
  chapter: Document,
  elements: Element[],
  quote: string | undefined,
  terms: string[],
) {
  const frame = chapter.defaultView;
  const ranges = elements.flatMap((element) => rangesIn(element, quote, terms));
  frame?.CSS.highlights?.set("words", new frame.Highlight(...ranges));
}

export const isWhollyBefore = (element: Element, other: Element) =>
  other.compareDocumentPosition(element) === Node.DOCUMENT_POSITION_PRECEDING;

/** Whether an element starts before a line that is `depth` pixels into the view. */
export function isPassed(element: Element, depth: number) {
  const { top, right } = element.getBoundingClientRect();
  const chapter = element.ownerDocument;
  return isVertical(chapter) ? (chapter.defaultView?.innerWidth ?? 0) - right < depth : top < depth;
}

/** Where a link within the book leads. */
export function linkTarget(href: string, pages: Page[]) {
  const [file, anchor] = href.split("#");
  const page = pages.find((each) => each.href === file)?.page_num;
  return page ? { page, anchor } : undefined;
}

import type { Doc, Page } from "../api/types";

export const pageNoun = (doc: Doc) =>
  ({ epub: "chapter", pptx: "slide" })[doc.doc_format] ?? "page";

/** The page that was typed: "12" is the twelfth, and "iv" or "p12" is the one printed so. */
export function findPage(typed: string, pages: Pick<Page, "page_num" | "label">[]) {
  const wanted = typed.trim().toLowerCase();
  const labelled = (label: string) => pages.find((page) => page.label?.toLowerCase() === label);
  const counted = /^\d+$/.test(wanted) ? pages[Number(wanted) - 1] : undefined;
  return (counted ?? labelled(wanted) ?? labelled(wanted.replace(/^p\.?\s*/, "")))?.page_num;
}

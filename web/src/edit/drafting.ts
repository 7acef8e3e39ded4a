import { createStore } from "../ui/store";

/** What has a text box open: a section's or passage's id, or a page's `pageDraft`. */
export const drafting = createStore<string | null>(null);

export const pageDraft = (docId: string, page: number) => `${docId}/${page}`;

/** Unsaved text by the same key, so that turning the page or changing tab loses nothing. */
export const drafts = new Map<string, string>();

addEventListener("beforeunload", (event) => {
  if (drafts.size) event.preventDefault();
});

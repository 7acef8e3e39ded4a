/** Where each document was left. This browser remembers it, and the server never hears of it. */
import { toDocument } from "../app/navigation";
import { createPreference } from "../ui/store";

/** `at` is the passage or heading that was last jumped or scrolled to. */
export type Bookmark = { docId: string; page: number; at?: string };

const MOST_KEPT = 200;

/** The latest first. */
export const bookmarks = createPreference<Bookmark[]>("bookmarks", []);

export function leaveBookmark(left: Bookmark) {
  const [latest] = bookmarks.get();
  if (latest?.docId === left.docId && latest.page === left.page && latest.at === left.at) return;
  bookmarks.update((all) =>
    [left, ...all.filter(({ docId }) => docId !== left.docId)].slice(0, MOST_KEPT),
  );
}

export function toBookmark(docId: string) {
  const { page = 1, at } = bookmarks.get().find((each) => each.docId === docId) ?? {};
  return toDocument(docId, page > 1 ? page : null, { at });
}

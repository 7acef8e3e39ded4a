import type { Doc } from "../api/types";
import { Link } from "../app/Link";
import { capitalised } from "../text/format";
import { Meter } from "../ui/Meter";
import { bookmarks, toBookmark } from "../viewer/bookmarks";
import { pageNoun } from "../viewer/paging";

const MOST_SHOWN = 3;

/** The documents last read in this browser. Each opens where it was left. */
export function ContinueReading({ documents }: { documents: Doc[] }) {
  const byId = new Map(documents.map((doc) => [doc.id, doc]));
  const recent = bookmarks.useValue().flatMap(({ docId, page }) => {
    const doc = byId.get(docId);
    return doc?.page_count ? { doc, page: Math.min(page, doc.page_count) } : [];
  });
  if (!recent.length) return null;
  return (
    <section>
      <h2 className="mb-2 font-semibold">Continue reading</h2>
      <ul className="grid grid-cols-1 gap-2 @xl:grid-cols-3 @xl:gap-3">
        {recent.slice(0, MOST_SHOWN).map(({ doc, page }) => (
          <li key={doc.id}>
            <Link
              to={() => toBookmark(doc.id)}
              className="card block space-y-1 px-4 py-3 hover:border-edge"
            >
              <span
                dir="auto"
                className="block truncate text-left font-serif text-[15px] font-semibold"
              >
                {doc.title}
              </span>
              {doc.page_count > 1 ? (
                <span className="caption flex items-center gap-3 whitespace-nowrap tabular-nums">
                  {capitalised(pageNoun(doc))} {page} of {doc.page_count}
                  <Meter share={page / doc.page_count} className="flex-1" />
                </span>
              ) : (
                <span className="caption block truncate">{doc.filename}</span>
              )}
            </Link>
          </li>
        ))}
      </ul>
    </section>
  );
}

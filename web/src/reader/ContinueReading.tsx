import { useQuery } from "@tanstack/react-query";
import { useDocuments } from "../api/documents";
import { readingPlacesQuery } from "../api/readingPlace";
import { capitalize, pageNoun, percent } from "../ui/format";
import { Link, toDocument } from "../ui/navigation";
import { Meter } from "../ui/status";

const MAX_SHOWN = 3;
const MAX_CANDIDATES = 10; // Some may have no pages to show.

/** Lists the documents that the user read last. Each opens where it was left. */
export function ContinueReading() {
  const places = (useQuery(readingPlacesQuery).data ?? []).slice(0, MAX_CANDIDATES);
  const find = useDocuments(places.map((place) => place.doc_id));
  const recent = places.flatMap((place) => {
    const doc = find?.(place.doc_id);
    return doc?.page_count ? { doc, place } : [];
  });
  if (!recent.length) return null;
  return (
    <section>
      <h2 className="mb-2 font-semibold">Continue reading</h2>
      <ul className="grid grid-cols-1 gap-2 @xl:grid-cols-3 @xl:gap-3">
        {recent.slice(0, MAX_SHOWN).map(({ doc, place: { page_num, progress } }) => (
          <li key={doc.id}>
            <Link
              to={() => toDocument(doc.id)}
              className="card block space-y-1 px-4 py-3 hover:border-outline"
            >
              <span
                dir="auto"
                className="block truncate text-left font-serif text-[15px] font-semibold"
              >
                {doc.title}
              </span>
              <span className="caption flex items-center gap-3 whitespace-nowrap tabular-nums">
                {doc.page_count > 1 && doc.doc_format !== "epub"
                  ? `${capitalize(pageNoun(doc))} ${Math.min(page_num, doc.page_count)} of ${doc.page_count}`
                  : `${percent(progress)} read`}
                <Meter fraction={progress} className="flex-1" />
              </span>
            </Link>
          </li>
        ))}
      </ul>
    </section>
  );
}

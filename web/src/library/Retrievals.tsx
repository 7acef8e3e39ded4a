import { useQuery } from "@tanstack/react-query";
import { Search } from "lucide-react";
import { api, reply } from "../api/client";
import { Link } from "../app/Link";
import { toDocument } from "../app/navigation";
import { Trail } from "../text/Breadcrumb";
import { ago, breadcrumb, percent } from "../text/format";
import { Empty, Loaded } from "../ui/states";

const SHOWN_RESULTS = 3;

export function Retrievals() {
  const retrievals = useQuery({
    queryKey: ["library", "retrievals"],
    queryFn: () => reply(api.GET("/api/retrievals")),
    staleTime: 0,
  });
  return (
    <Loaded query={retrievals}>
      {(all) =>
        all.length ? (
          <ul aria-label="Recent retrievals" className="divide-y">
            {all.map(({ query, mode, via, retrieved_at, results }, index) => (
              <li key={index} className="space-y-1 py-3">
                <div className="flex flex-wrap items-baseline justify-between gap-x-4">
                  <Link
                    to={() => ({ q: query, panel: "search" })}
                    className="font-medium wrap-anywhere hover:underline"
                  >
                    {query}
                  </Link>
                  <p className="caption">{[mode, `via ${via}`, ago(retrieved_at)].join(" · ")}</p>
                </div>
                {results.slice(0, SHOWN_RESULTS).map((found) => (
                  <Link
                    key={found.chunk_id}
                    to={() => toDocument(found.doc_id, found.page_num, { at: found.chunk_id })}
                    className="caption flex gap-2 py-0.5 hover:text-ink"
                  >
                    <span className="w-8 shrink-0 tabular-nums">{percent(found.score)}</span>
                    <Trail titles={breadcrumb(found.path)} className="flex-1" />
                  </Link>
                ))}
              </li>
            ))}
          </ul>
        ) : (
          <Empty icon={Search} title="Nothing has been retrieved yet">
            Searches by you and by your agents are listed here, with what they found.
          </Empty>
        )
      }
    </Loaded>
  );
}

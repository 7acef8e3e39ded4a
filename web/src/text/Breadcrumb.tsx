import { breadcrumb } from "./format";

/** Where a passage stands: its section, under the titles that lead to it. */
export function Breadcrumb({ path, page }: { path: string[]; page: string }) {
  const titles = breadcrumb(path);
  const above = titles.slice(0, -1).join(" › ");
  return (
    <span className="block min-w-0">
      {above && (
        <span className="caption block truncate" title={above}>
          {above}
        </span>
      )}
      <span className="flex items-baseline justify-between gap-3">
        <bdi className="truncate font-semibold">{titles.at(-1)}</bdi>
        <span className="caption shrink-0 tabular-nums">{page}</span>
      </span>
    </span>
  );
}

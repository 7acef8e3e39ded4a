import { Fragment } from "react";
import { breadcrumb } from "./format";

/** Titles on one line. Short of room, those in the middle give way first. */
export function Trail({ titles, className = "" }: { titles: string[]; className?: string }) {
  const middle = titles.slice(1, -1).join(" › ");
  const parts = middle ? [titles[0], middle, titles.at(-1)] : titles;
  return (
    <span className={`flex min-w-0 ${className}`} title={titles.join(" › ")}>
      {parts.map((part, index) => (
        <Fragment key={index}>
          {index > 0 && <span className="whitespace-pre"> › </span>}
          <bdi className={`max-w-fit truncate ${middle && index === 1 ? "flex-1" : "flex-3"}`}>
            {part}
          </bdi>
        </Fragment>
      ))}
    </span>
  );
}

/** Where a passage stands: its section, under the titles that lead to it. */
export function Breadcrumb({ path, page }: { path: string[]; page: string }) {
  const titles = breadcrumb(path);
  return (
    <span className="block min-w-0">
      <Trail titles={titles.slice(0, -1)} className="caption" />
      <span className="flex items-baseline justify-between gap-3">
        <bdi className="truncate font-semibold" title={titles.at(-1)}>
          {titles.at(-1)}
        </bdi>
        <span className="caption shrink-0 tabular-nums">{page}</span>
      </span>
    </span>
  );
}

import { type ReactNode, useState } from "react";
import { Button } from "./Button";
import { ServerMessage } from "./status";

const INITIAL_ROWS = 50;

type ListProps<T> = {
  label: string;
  items: T[];
  row: (item: T) => ReactNode;
  /** These two are for a list of which `items` is only the start. */
  total?: number;
  onMore?: () => unknown;
};

/** Shows a long list in parts, with a "Show more" button. `row` returns an `li`. */
export function PagedList<T>({ label, items, row, total = items.length, onMore }: ListProps<T>) {
  const [limit, setLimit] = useState(INITIAL_ROWS);
  const shown = onMore ? items : items.slice(0, limit);
  const remaining = total - shown.length;
  return (
    <>
      <ul aria-label={label} className="divide-y">
        {shown.map(row)}
      </ul>
      {remaining > 0 && (
        <Button className="mt-2 w-full" onClick={onMore ?? (() => setLimit(limit * 2))}>
          Show more ({remaining.toLocaleString()} left)
        </Button>
      )}
    </>
  );
}

type Props = {
  icon: ReactNode;
  title: ReactNode;
  detail: string;
  error?: string | null;
  footer?: ReactNode;
  children?: ReactNode;
};

/** A row in one of the library's lists. */
export function ListRow({ icon, title, detail, error, footer, children }: Props) {
  return (
    <li className="flex flex-wrap items-start gap-x-3 py-2.5">
      <span className="mt-0.5 text-muted">{icon}</span>
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium">{title}</p>
        <p className="caption truncate" title={detail}>
          {detail}
        </p>
      </div>
      <div className="flex shrink-0 items-center gap-1">{children}</div>
      {error && (
        <p className="mt-1 basis-full pl-7 text-danger wrap-anywhere">
          <ServerMessage text={error} />
        </p>
      )}
      {footer && <div className="mt-1 min-w-0 basis-full pl-7">{footer}</div>}
    </li>
  );
}

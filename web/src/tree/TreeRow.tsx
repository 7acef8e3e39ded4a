import {
  ChevronRight,
  CircleAlert,
  Ellipsis,
  GitCompareArrows,
  type LucideIcon,
  Trash,
} from "lucide-react";
import { type ComponentProps, type MouseEvent, memo } from "react";
import { type Doc, isImporting } from "../api/types";
import { FormatIcon } from "../library/FormatIcon";
import { count } from "../text/format";
import { Marked } from "../text/Marked";
import { quoteSpan } from "../text/spans";
import { Spinner } from "../ui/states";
import { attempt } from "../ui/toasts";
import { documentsOf, remove, toggleActive } from "./commands";
import type { Zone } from "./moves";
import type { Row } from "./rows";

type Props = {
  row: Row;
  top: number;
  current: boolean;
  focused: boolean;
  active: Set<string>;
  filter: string;
  writes: boolean;
  dropZone?: Zone;
  dragging: (row: Row) => ComponentProps<"div">;
  onChoose: (row: Row) => void;
  onOpenOrClose: (row: Row) => void;
  onMenu: (row: Row, at: Element | { x: number; y: number }) => void;
};

export const ROW_PX = matchMedia("(pointer: coarse)").matches ? 40 : 28;
const INDENT_PX = 12;
const DEEPEST_INDENT = 12;
const LABELS = {
  folder: "font-medium",
  document: "",
  section: "",
  passages: "text-xs text-soft",
  passage: "font-serif text-xs text-soft",
  message: "text-xs text-soft",
};

export const rowId = (row: Row) => `row-${encodeURIComponent(row.item.key)}`;

function describe(doc: Doc) {
  const state = doc.error ? `failed: ${doc.error}` : "ready";
  const facts = [
    doc.chunk_count > 0 && count(doc.chunk_count, "passage"),
    isImporting(doc) ? "importing" : state,
    doc.conflict_count > 0 && count(doc.conflict_count, "conflict"),
  ];
  return facts.filter(Boolean).join(", ");
}

function StatusIcon({ doc }: { doc: Doc }) {
  if (isImporting(doc)) return <Spinner />;
  if (doc.error) return <CircleAlert aria-hidden className="text-danger" />;
  if (doc.conflict_count) return <GitCompareArrows aria-hidden className="text-warn" />;
  return <FormatIcon format={doc.doc_format} />;
}

function RowButton(props: { label: string; icon: LucideIcon; run: (at: Element) => unknown }) {
  function onClick(event: MouseEvent) {
    event.stopPropagation();
    attempt(() => props.run(event.currentTarget));
  }
  return (
    <button
      type="button"
      tabIndex={-1}
      aria-label={props.label}
      title={props.label}
      onClick={onClick}
      className="grid size-6 place-items-center rounded text-soft hover:bg-ink/10 hover:text-ink"
    >
      <props.icon aria-hidden />
    </button>
  );
}

/** Memoised, so that scrolling draws only the rows that come into view. */
export const TreeRow = memo(function TreeRow(props: Props) {
  const { row, current, focused, active, filter, writes, onOpenOrClose, onMenu } = props;
  const { item } = row;
  const documents = documentsOf(item);
  const doc = item.kind === "document" ? item.doc : undefined;
  const checked = documents.filter((each) => active.has(each.id)).length;
  const checkState = checked === documents.length || (checked > 0 && "mixed");
  const about = doc ? describe(doc) : item.folder && count(documents.length, "document");
  const figure = doc ? doc.chunk_count : documents.length;
  const match = quoteSpan(item.label, filter);
  const indent = Math.min(row.depth, DEEPEST_INDENT) * INDENT_PX;
  const hasTools = documents.length > 0 || (!!item.node && writes);

  return (
    // biome-ignore lint/a11y: the tree has the focus, takes the keys and names its active row
    <div
      id={rowId(row)}
      role="treeitem"
      aria-label={about ? `${item.label}, ${about}` : item.label}
      aria-level={row.depth + 1}
      aria-posinset={row.index + 1}
      aria-setsize={row.siblings.length}
      aria-expanded={item.children ? row.open : undefined}
      aria-current={current ? "location" : undefined}
      aria-checked={documents.length ? checkState : undefined}
      data-focused={focused || undefined}
      title={doc ? `${item.label}\n${doc.filename}\n${about}` : item.label}
      className={`group absolute inset-x-1.5 flex cursor-pointer items-center gap-1.5 rounded-md pr-1.5 -outline-offset-2 outline-accent select-none data-focused:group-focus-visible/tree:outline-2 data-[drop=after]:shadow-[inset_0_-2px_var(--color-accent)] data-[drop=before]:shadow-[inset_0_2px_var(--color-accent)] data-[drop=inside]:outline-2 ${current ? "bg-tint text-accent" : "hover:bg-ink/5"}`}
      style={{ top: props.top, height: ROW_PX, paddingLeft: indent }}
      data-drop={props.dropZone}
      onClick={() => props.onChoose(row)}
      onContextMenu={(event) => {
        event.preventDefault();
        onMenu(row, { x: event.clientX, y: event.clientY });
      }}
      {...props.dragging(row)}
    >
      <span className="indent-guides" style={{ width: indent, backgroundSize: INDENT_PX }} />
      <span
        aria-hidden
        className="-mr-1.5 grid h-full w-6 shrink-0 place-items-center text-soft pointer-coarse:w-8"
        onClick={(event) => {
          if (!item.children) return;
          event.stopPropagation();
          onOpenOrClose(row);
        }}
      >
        {item.children && <ChevronRight className={`size-3.5 ${row.open ? "rotate-90" : ""}`} />}
      </span>
      {doc && <StatusIcon doc={doc} />}
      <bdi
        className={`min-w-0 flex-1 truncate text-left ${LABELS[item.kind]} ${item.node?.excluded ? "line-through" : ""}`}
      >
        <Marked text={item.label} spans={match ? [match] : []} />
      </bdi>{" "}
      {item.node?.edited && <span title="Edited" className="size-1.5 rounded-full bg-accent" />}
      {figure > 0 && (
        <span className="caption tabular-nums group-hover:hidden">{figure.toLocaleString()}</span>
      )}
      {hasTools && (
        <span className="hidden group-hover:flex pointer-coarse:flex">
          {doc && writes && (
            <span className="pointer-coarse:hidden">
              <RowButton label="Delete" icon={Trash} run={() => remove(item)} />
            </span>
          )}
          <RowButton label="Actions" icon={Ellipsis} run={(button) => onMenu(row, button)} />
        </span>
      )}
      {documents.length > 0 && (
        <input
          type="checkbox"
          tabIndex={-1}
          aria-label={`Search ${item.label}`}
          title="Search and ask only the checked sources"
          checked={checkState === true}
          ref={(box) => {
            if (box) box.indeterminate = checkState === "mixed";
          }}
          onClick={(event) => event.stopPropagation()}
          onChange={() => attempt(() => toggleActive(item))}
          className={`size-3.5 shrink-0 cursor-pointer pointer-coarse:size-4 ${checked ? "" : "opacity-40 group-hover:opacity-100"}`}
        />
      )}
    </div>
  );
});

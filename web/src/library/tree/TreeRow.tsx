import {
  ChevronRight,
  CircleAlert,
  Ellipsis,
  GitCompareArrows,
  type LucideIcon,
  Trash,
} from "lucide-react";
import { type ComponentProps, type MouseEvent, memo } from "react";
import { type Doc, isImporting } from "../../api/types";
import { FormatIcon } from "../../ui/FormatIcon";
import { pluralize } from "../../ui/format";
import { MarkedText, quoteSpan } from "../../ui/spans";
import { Spinner } from "../../ui/status";
import { withErrorToast } from "../../ui/toasts";
import { toggleChecked, trashItem } from "./commands";
import type { DropZone } from "./destinations";
import { keyOf, type VisibleRow } from "./items";

/** The checked documents, and how many of them each folder holds. */
export type Checked = { ids: Set<string>; folders: Map<string, number> };

type Props = {
  row: VisibleRow;
  top: number;
  current: boolean;
  focused: boolean;
  checked: Checked;
  filter: string;
  canWrite: boolean;
  dropZone?: DropZone;
  dragProps: (row: VisibleRow) => ComponentProps<"div">;
  onSelect: (row: VisibleRow) => void;
  onToggle: (row: VisibleRow) => void;
  onMenu: (row: VisibleRow, at: Element | { x: number; y: number }) => void;
};

export const ROW_PX = matchMedia("(pointer: coarse)").matches ? 40 : 28;
const INDENT_PX = 12;
const MAX_INDENT_LEVEL = 12;
const LABEL_CLASSES = {
  folder: "font-medium",
  document: "",
  section: "",
  passages: "text-xs text-muted",
  passage: "font-serif text-xs text-muted",
  message: "text-xs text-muted",
};

export const rowId = (row: VisibleRow) => `row-${encodeURIComponent(keyOf(row))}`;

function describe(doc: Doc) {
  const state = doc.error ? `failed: ${doc.error}` : "ready";
  const facts = [
    doc.chunk_count > 0 && pluralize(doc.chunk_count, "passage"),
    isImporting(doc) ? "importing" : state,
    doc.conflict_count > 0 && pluralize(doc.conflict_count, "conflict"),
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
    withErrorToast(() => props.run(event.currentTarget));
  }
  return (
    <button
      type="button"
      tabIndex={-1}
      aria-label={props.label}
      title={props.label}
      onClick={onClick}
      className="grid size-6 place-items-center rounded text-muted hover:bg-fg/10 hover:text-fg"
    >
      <props.icon aria-hidden />
    </button>
  );
}

/** Memoised, so that scrolling draws only the rows that come into view. */
export const TreeRow = memo(function TreeRow(props: Props) {
  const { row, current, focused, filter, canWrite, onToggle, onMenu } = props;
  const { item } = row;
  const doc = item.kind === "document" ? item.doc : undefined;
  const ids = doc ? [doc.id] : item.folder?.ids;
  const count = ids?.length ?? item.folder?.count ?? 0;
  const checked =
    ids?.filter((id) => props.checked.ids.has(id)).length ??
    props.checked.folders.get(item.folder?.path ?? "") ??
    0;
  const checkState = checked === count || (checked > 0 && "mixed");
  const description = doc ? describe(doc) : item.folder && pluralize(count, "document");
  const badge = doc ? doc.chunk_count : count;
  const match = quoteSpan(item.label, filter);
  const indent = Math.min(row.depth, MAX_INDENT_LEVEL) * INDENT_PX;
  const hasTools = count > 0 || (!!item.node && canWrite);

  return (
    // biome-ignore lint/a11y: the tree holds the focus and handles the keys for its rows
    <div
      id={rowId(row)}
      role="treeitem"
      aria-label={description ? `${item.label}, ${description}` : item.label}
      aria-level={row.depth + 1}
      aria-posinset={row.index + 1}
      aria-setsize={row.siblings.length}
      aria-expanded={item.children ? row.open : undefined}
      aria-current={current ? "location" : undefined}
      aria-checked={count ? checkState : undefined}
      data-focused={focused || undefined}
      title={doc ? `${item.label}\n${doc.filename}\n${description}` : item.label}
      className={`group absolute inset-x-1.5 flex cursor-pointer items-center gap-1.5 rounded-md pr-1.5 -outline-offset-2 outline-accent select-none data-focused:group-focus-visible/tree:outline-2 data-[drop=after]:shadow-[inset_0_-2px_var(--color-accent)] data-[drop=before]:shadow-[inset_0_2px_var(--color-accent)] data-[drop=inside]:outline-2 ${current ? "bg-accent-soft text-accent" : "hover:bg-fg/5"}`}
      style={{ top: props.top, height: ROW_PX, paddingLeft: indent }}
      data-drop={props.dropZone}
      onClick={() => props.onSelect(row)}
      onContextMenu={(event) => {
        event.preventDefault();
        onMenu(row, { x: event.clientX, y: event.clientY });
      }}
      {...props.dragProps(row)}
    >
      <span className="indent-guides" style={{ width: indent, backgroundSize: INDENT_PX }} />
      <span
        aria-hidden
        className="-mr-1.5 grid h-full w-6 shrink-0 place-items-center text-muted pointer-coarse:w-8"
        onClick={(event) => {
          if (!item.children) return;
          event.stopPropagation();
          onToggle(row);
        }}
      >
        {item.children && <ChevronRight className={`size-3.5 ${row.open ? "rotate-90" : ""}`} />}
      </span>
      {doc && <StatusIcon doc={doc} />}
      <bdi
        className={`min-w-0 flex-1 truncate text-left ${LABEL_CLASSES[item.kind]} ${item.node?.excluded ? "line-through" : ""}`}
      >
        <MarkedText text={item.label} spans={match ? [match] : []} />
      </bdi>
      {/* The space keeps the label and the count apart in the text that assistive tools read. */}{" "}
      {item.node?.edited && <span title="Edited" className="size-1.5 rounded-full bg-accent" />}
      {badge > 0 && (
        <span className="caption tabular-nums group-hover:hidden">{badge.toLocaleString()}</span>
      )}
      {hasTools && (
        <span className="hidden group-hover:flex pointer-coarse:flex">
          {doc && canWrite && (
            <span className="pointer-coarse:hidden">
              <RowButton label="Delete" icon={Trash} run={() => trashItem(item)} />
            </span>
          )}
          <RowButton label="Actions" icon={Ellipsis} run={(button) => onMenu(row, button)} />
        </span>
      )}
      {count > 0 && (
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
          onChange={() => withErrorToast(() => toggleChecked(item))}
          className={`size-3.5 shrink-0 cursor-pointer pointer-coarse:size-4 ${checked ? "" : "opacity-40 group-hover:opacity-100"}`}
        />
      )}
    </div>
  );
});

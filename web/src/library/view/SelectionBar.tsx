import { useQuery } from "@tanstack/react-query";
import {
  FileDown,
  FolderInput,
  type LucideIcon,
  MessageSquareText,
  Tag,
  Trash,
  X,
} from "lucide-react";
import { api, unwrap } from "../../api/client";
import { fetchIds } from "../../api/documents";
import { invalidateLibrary, queryClient, useCanWrite } from "../../api/queries";
import { Button, IconButton } from "../../ui/Button";
import { Input, openForm } from "../../ui/form";
import { pluralize } from "../../ui/format";
import { openMenu } from "../../ui/menu";
import { toast, withErrorToast } from "../../ui/toasts";
import { removeDocuments } from "../documents";
import { downloadExport, EXPORT_FORMATS } from "../Export";
import { openMoveDocuments } from "../MoveDialog";
import { getFilter } from "./filters";
import { facetsQuery } from "./queries";
import { select, useSelected } from "./selection";

function TagFields() {
  const tags = useQuery(facetsQuery("", "")).data?.tags ?? [];
  return (
    <>
      <Input label="Add tags" name="add" list="known-tags" hint="Separate tags with commas." />
      <Input label="Remove tags" name="remove" list="known-tags" />
      <datalist id="known-tags">
        {tags.map(({ value }) => (
          <option key={value} value={value} />
        ))}
      </datalist>
    </>
  );
}

const openTagDialog = (doc_ids: string[]) =>
  openForm({
    title: `Tag ${pluralize(doc_ids.length, "document")}`,
    submit: "Save",
    fields: <TagFields />,
    async onSubmit(value) {
      const body = { doc_ids, add: value("add").split(","), remove: value("remove").split(",") };
      const { changed } = await unwrap(api.POST("/api/library/tag", { body }));
      queryClient.invalidateQueries({ queryKey: ["document"] });
      await invalidateLibrary();
      toast(`Changed the tags of ${pluralize(changed, "document")}`);
    },
  });

const exportMenu = (ids: string[]) => [
  EXPORT_FORMATS.map(({ format, title, icon }) => ({
    label: title,
    icon,
    allowReadOnly: true,
    run: () => downloadExport(format, ids),
  })),
];

const Action = (props: { label: string; icon: LucideIcon; run: (button: Element) => unknown }) => (
  <Button
    variant="quiet"
    icon={props.icon}
    title={props.label}
    onClick={({ currentTarget }) => withErrorToast(() => props.run(currentTarget))}
  >
    <span className="@max-xl:sr-only">{props.label}</span>
  </Button>
);

type Props = { total: number; onAsk: (ids: string[]) => unknown };

export function SelectionBar({ total, onAsk }: Props) {
  const ids = [...useSelected((state) => state.ids)];
  const canWrite = useCanWrite();
  return (
    <div
      role="group"
      aria-label="Selection"
      className="card sticky bottom-3 z-10 mt-3 flex flex-wrap items-center p-1 shadow-lg"
    >
      <IconButton label="Clear the selection" icon={X} onClick={() => select([])} />
      <p aria-live="polite" className="px-1 font-medium tabular-nums">
        {ids.length.toLocaleString()} selected
      </p>
      {ids.length < total && (
        <Button
          variant="quiet"
          onClick={() => withErrorToast(async () => select(await fetchIds({ query: getFilter() })))}
        >
          Select all {total.toLocaleString()}
        </Button>
      )}
      <div className="ml-auto flex">
        {canWrite && <Action label="Tag" icon={Tag} run={() => openTagDialog(ids)} />}
        {canWrite && <Action label="Move" icon={FolderInput} run={() => openMoveDocuments(ids)} />}
        <Action label="Ask about" icon={MessageSquareText} run={() => onAsk(ids)} />
        <Action label="Export" icon={FileDown} run={(at) => openMenu(exportMenu(ids), at)} />
        {canWrite && <Action label="Delete" icon={Trash} run={() => removeDocuments(ids)} />}
      </div>
    </div>
  );
}

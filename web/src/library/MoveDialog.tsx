/** The dialog that moves or renames a document or a folder. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Folder, LibraryBig } from "lucide-react";
import { useState } from "react";
import { api, unwrap } from "../api/client";
import { ancestorFolders, folderOf, joinPath, nameOf } from "../api/paths";
import type { Doc } from "../api/types";
import { FilterInput } from "../ui/FilterInput";
import { Input, openForm } from "../ui/form";
import { pluralize } from "../ui/format";
import { ErrorNotice } from "../ui/status";
import { moveDocument, moveDocuments, moveFolder } from "./documents";

const MAX_FOLDERS = 200;
const collator = new Intl.Collator(undefined, { numeric: true });

/** Sorts paths so that each folder comes right before its subfolders. */
function byPath(a: string, b: string) {
  const [left, right] = [a.split("/"), b.split("/")];
  const at = left.findIndex((name, index) => name !== right[index]);
  if (at < 0 || at >= right.length) return left.length - right.length;
  return collator.compare(left[at] ?? "", right[at] ?? "") || (a < b ? -1 : 1);
}

const scrollToChecked = (list: HTMLElement | null) =>
  void requestAnimationFrame(() =>
    list?.querySelector(":checked")?.scrollIntoView({ block: "nearest" }),
  );

/** `moved` is the path that is being moved, if there is one. A folder cannot go into itself. */
function FolderPicker({ moved = "" }: { moved?: string }) {
  const [contains, setContains] = useState("");
  const [chosen, setChosen] = useState(folderOf(moved));
  const query = { contains: contains.trim(), limit: MAX_FOLDERS };
  const { data: found, error } = useQuery({
    queryKey: ["library", "folder-paths", query],
    queryFn: ({ signal }) => unwrap(api.GET("/api/library/folders", { params: { query }, signal })),
    placeholderData: keepPreviousData,
  });
  const isCut = found?.length === MAX_FOLDERS;
  // The chosen folder is always listed, and each folder comes with those above it.
  const listed = [chosen, ...(found ?? [])].filter(Boolean);
  const folders = [...new Set(listed.flatMap((path) => ancestorFolders(`${path}/`)))]
    .filter((path) => !`${path}/`.startsWith(`${moved}/`))
    .sort(byPath);
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1 font-medium">Folder</legend>
      {(isCut || contains) && (
        <div className="mb-1">
          <FilterInput label="Filter the folders" value={contains} onChange={setContains} />
        </div>
      )}
      <div
        ref={found && scrollToChecked}
        className="card max-h-60 overflow-y-auto border-outline/70 p-1"
      >
        {["", ...folders].map((path) => (
          <label
            key={path}
            style={{ paddingLeft: 8 + (path ? path.split("/").length * 16 : 0) }}
            className="relative flex h-8 items-center gap-2 rounded-md pr-2 -outline-offset-2 outline-accent not-has-checked:hover:bg-fg/5 has-checked:bg-accent-soft has-checked:font-medium has-checked:text-accent has-focus-visible:outline-2"
          >
            <input
              type="radio"
              name="folder"
              value={path}
              aria-label={path || "Library"}
              checked={path === chosen}
              onChange={() => setChosen(path)}
              className="absolute inset-0 size-full cursor-pointer opacity-0"
            />
            {path ? <Folder aria-hidden /> : <LibraryBig aria-hidden />}
            <bdi className="truncate">{nameOf(path) || "Library"}</bdi>
          </label>
        ))}
      </div>
      {isCut && (
        <p className="caption mt-1">The first {MAX_FOLDERS} are shown. Filter for others.</p>
      )}
      <ErrorNotice error={error} />
    </fieldset>
  );
}

const NewFolderField = () => (
  <Input
    label="New folder"
    name="subfolder"
    hint="Optional. It is made in the chosen folder. No file on your disk is moved."
  />
);

export const openMoveDocuments = (ids: string[]) =>
  openForm({
    title: `Move ${pluralize(ids.length, "document")}`,
    submit: "Move",
    fields: (
      <>
        <FolderPicker />
        <NewFolderField />
      </>
    ),
    onSubmit: (value) => moveDocuments(ids, joinPath(value("folder"), value("subfolder"))),
  });

const openMoveDialog = (title: string, path: string, move: (to: string) => Promise<void>) =>
  openForm({
    title,
    submit: "Move",
    fields: (
      <>
        <Input label="Name" name="name" defaultValue={nameOf(path)} required />
        <FolderPicker moved={path} />
        <NewFolderField />
      </>
    ),
    onSubmit: (value) => move(joinPath(value("folder"), value("subfolder"), value("name"))),
  });

export const openMoveFolder = (path: string) =>
  openMoveDialog("Rename or move the folder", path, (to) => moveFolder(path, to));

export const openMoveDocument = (doc: Doc) =>
  openMoveDialog(`Move “${doc.title}”`, doc.library_path, (to) => moveDocument(doc, to));

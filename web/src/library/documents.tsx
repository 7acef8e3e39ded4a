/** Moves, deletes and restores documents and folders. A move or delete shows a toast with Undo. */

import { api, hasCode, unwrap } from "../api/client";
import { documentParams, invalidateLibrary, madeFoldersQuery, queryClient } from "../api/queries";
import type { Doc } from "../api/types";
import { openConfirm } from "../ui/dialog";
import { pluralize } from "../ui/format";
import { getUrlState, navigate, toLibrary } from "../ui/navigation";
import { toast } from "../ui/toasts";

async function restore(doc_ids: string[]) {
  await api.POST("/api/trash/restore", { body: { doc_ids } });
  queryClient.invalidateQueries({ queryKey: ["document"] });
  await invalidateLibrary();
}

export const restoreDocuments = (documents: Doc[]) => restore(documents.map((doc) => doc.id));

export async function removeDocuments(
  doc_ids: string[],
  what = pluralize(doc_ids.length, "document"),
) {
  const { doc: open, panel } = getUrlState();
  if (open && doc_ids.includes(open)) navigate({ ...toLibrary(), panel });
  await api.POST("/api/library/remove", { body: { doc_ids } });
  await invalidateLibrary();
  toast(`Moved ${what} to the trash`, { undo: () => restore(doc_ids) });
}

export const trashDocuments = (documents: Doc[]) =>
  removeDocuments(
    documents.map((doc) => doc.id),
    documents.length === 1 ? `“${documents[0]?.title}”` : undefined,
  );

/** Puts its documents in the trash, and removes the empty folders that the user made in it. */
export async function trashFolder(path: string, ids: string[]) {
  if (ids.length) await removeDocuments(ids);
  const made = await queryClient.ensureQueryData(madeFoldersQuery);
  if (!made.some((each) => `${each}/`.startsWith(`${path}/`))) return;
  await api.DELETE("/api/folders", { params: { query: { path } } });
  await invalidateLibrary();
}

async function moveTo(destinations: Record<string, string>) {
  const former = await unwrap(api.POST("/api/library/move", { body: { destinations } }));
  await invalidateLibrary();
  return former;
}

export async function moveDocuments(ids: string[], folder: string) {
  const former = await moveTo(Object.fromEntries(ids.map((id) => [id, `${folder}/`])));
  const count = pluralize(Object.keys(former).length, "document");
  toast(`Moved ${count} to ${folder || "the top level"}`, { undo: () => moveTo(former) });
}

export async function moveDocument(doc: Doc, library_path: string) {
  if (library_path === doc.library_path) return;
  const body = { library_path };
  const moved = await unwrap(
    api.POST("/api/documents/{doc_id}/move", { ...documentParams(doc.id), body }),
  );
  await invalidateLibrary();
  toast(`Moved to ${moved.library_path}`, { undo: () => moveDocument(moved, doc.library_path) });
}

const confirmMerge = (folder: string, into: string) =>
  openConfirm({
    title: "Merge the two folders?",
    body: (
      <p>
        There is a folder <bdi className="font-medium">{into}</bdi> already. The documents of{" "}
        <bdi className="font-medium">{folder}</bdi> would join those in it, and a name that both
        have gets a number. A merge cannot be undone.
      </p>
    ),
    answers: { merge: "Merge" },
  });

export async function moveFolder(folder: string, new_folder: string) {
  if (folder === new_folder) return;
  const move = (merge: boolean) =>
    api.POST("/api/folders/move", { body: { folder, new_folder, merge } });
  const merged = await move(false).then(
    () => false,
    async (error) => {
      if (!hasCode(error, "already_exists")) throw error;
      await confirmMerge(folder, new_folder);
      await move(true);
      return true;
    },
  );
  await invalidateLibrary();
  // A merge has no undo, since moving back would take along what the other folder already held.
  if (merged) toast(`Merged ${folder} into ${new_folder}`);
  else toast(`Moved ${folder} to ${new_folder}`, { undo: () => moveFolder(new_folder, folder) });
}

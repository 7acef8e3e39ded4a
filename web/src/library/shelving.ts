/** Moving, deleting and restoring. Each says what it did and offers to undo it. */
import { refreshDocument, refreshLibrary } from "../api/cache";
import { api, reply } from "../api/client";
import { inDocument } from "../api/queries";
import type { Doc } from "../api/types";
import { go, place, toLibrary } from "../app/navigation";
import { count } from "../text/format";
import { toast } from "../ui/toasts";

async function forEach(documents: Doc[], call: (docId: string) => Promise<unknown>) {
  try {
    for (const { id } of documents) await call(id);
  } finally {
    await refreshLibrary();
  }
}

export const restoreDocuments = (documents: Doc[]) =>
  forEach(documents, async (id) => {
    await api.POST("/api/trash/{doc_id}/restore", inDocument(id));
    refreshDocument(id);
  });

export async function removeDocuments(documents: Doc[]) {
  const { doc: open, panel } = place.get();
  if (documents.some((doc) => doc.id === open)) go({ ...toLibrary(), panel });
  await forEach(documents, (id) => api.DELETE("/api/library/{doc_id}", inDocument(id)));
  const what =
    documents.length === 1 ? `“${documents[0]?.title}”` : count(documents.length, "document");
  toast(`Moved ${what} to the trash`, { undo: () => restoreDocuments(documents) });
}

export async function moveDocument(doc: Doc, library_path: string) {
  if (library_path === doc.library_path) return;
  const body = { library_path };
  const moved = await reply(
    api.POST("/api/documents/{doc_id}/move", { ...inDocument(doc.id), body }),
  );
  await refreshLibrary();
  toast(`Moved to ${moved.library_path}`, { undo: () => moveDocument(moved, doc.library_path) });
}

export async function moveFolder(folder: string, new_folder: string) {
  if (folder === new_folder) return;
  await api.POST("/api/folders/move", { body: { folder, new_folder } });
  await refreshLibrary();
  // No undo: moving back would take along whatever the other folder already held.
  toast(`Moved ${folder} to ${new_folder || "the top"}`);
}

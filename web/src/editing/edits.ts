/** The edit requests. Each carries the revision that the user sees, so a stale edit is refused. */

import { api, hasCode, unwrap } from "../api/client";
import {
  documentParams,
  documentQuery,
  invalidateDocument,
  invalidateLibrary,
  nodeParams,
  queryClient,
} from "../api/queries";
import type { Doc, Schema } from "../api/types";
import { toast } from "../ui/toasts";

type Send = (revision?: number) => Promise<{ data?: Schema<"Change"> }>;
type Fields = Partial<Omit<Schema<"NodeEdit">, "revision">>;

const STALE_MESSAGE =
  "This document was changed elsewhere and has been reloaded. Check it and try again.";

/** This holds the revision after the last edit here, since the other queries may lag behind. */
const revisionKey = (docId: string) => ["revision", docId];

/** The latest revision that the reader, the tree or a list has shown. */
function cachedRevision(docId: string) {
  const listed = queryClient
    .getQueriesData<{ documents?: Doc[] } | null>({})
    .flatMap(([, data]) => (Array.isArray(data?.documents) ? data.documents : []));
  const shown = [...listed, queryClient.getQueryData(documentQuery(docId).queryKey)];
  const known = [
    queryClient.getQueryData<number>(revisionKey(docId)),
    ...shown.filter((doc) => doc?.id === docId).map((doc) => doc?.revision),
  ].filter((revision) => revision !== undefined);
  return known.length ? Math.max(...known) : undefined;
}

export function editsOf(docId: string, knownRevision?: number) {
  async function commit(send: Send, message?: string) {
    try {
      const change = await unwrap(send(knownRevision ?? cachedRevision(docId)));
      queryClient.setQueryData(revisionKey(docId), change.revision);
      const undo = () =>
        commit(
          () => api.POST("/api/documents/{doc_id}/undo", documentRequest(change.revision)),
          "Undone",
        );
      toast(message ?? change.description, { undo: message ? undefined : undo });
    } catch (error) {
      throw hasCode(error, "stale_revision") ? new Error(STALE_MESSAGE) : error;
    } finally {
      invalidateLibrary();
      await invalidateDocument(docId);
    }
  }
  const documentRequest = (revision?: number) => ({ ...documentParams(docId), body: { revision } });
  const nodeRequest = <Body>(id: string, revision: number | undefined, body?: Body) => ({
    ...nodeParams(id),
    body: { ...(body as Body), revision },
  });
  const nodeCommand =
    (verb: "promote" | "demote" | "merge-section" | "join-passages") => (id: string) =>
      commit((revision) =>
        api.POST(`/api/nodes/{node_id}/${verb}`, nodeRequest<object>(id, revision)),
      );

  return {
    undo: () =>
      commit(
        (revision) => api.POST("/api/documents/{doc_id}/undo", documentRequest(revision)),
        "Undone",
      ),
    redo: () =>
      commit(
        (revision) => api.POST("/api/documents/{doc_id}/redo", documentRequest(revision)),
        "Redone",
      ),
    promote: nodeCommand("promote"),
    demote: nodeCommand("demote"),
    mergeSection: nodeCommand("merge-section"),
    joinPassages: nodeCommand("join-passages"),
    set: (id: string, fields: Fields) =>
      commit((revision) => api.PATCH("/api/nodes/{node_id}", nodeRequest(id, revision, fields))),
    move: (id: string, to: { parent_id?: string; before_id?: string }) =>
      commit((revision) => api.POST("/api/nodes/{node_id}/move", nodeRequest(id, revision, to))),
    splitSection: (id: string, section: { title: string | null; nested: boolean }) =>
      commit((revision) =>
        api.POST("/api/nodes/{node_id}/split-section", nodeRequest(id, revision, section)),
      ),
    splitPassage: (id: string, at: number) =>
      commit((revision) =>
        api.POST("/api/nodes/{node_id}/split-passage", nodeRequest(id, revision, { at })),
      ),
    addNote: (id: string, text: string) =>
      commit((revision) =>
        api.POST("/api/nodes/{node_id}/notes", nodeRequest(id, revision, { text })),
      ),
    correctPage: (page: number, text: string) =>
      commit((revision) =>
        api.PUT("/api/documents/{doc_id}/pages/{page}/text", {
          params: { path: { doc_id: docId, page } },
          body: { text, revision },
        }),
      ),
    editCell: (table_id: string, { row, column }: Schema<"Cell">, text: string) =>
      commit((revision) =>
        api.PUT("/api/tables/{table_id}/cells/{row}/{column}", {
          params: { path: { table_id, row, column } },
          body: { text, revision },
        }),
      ),
    resolveConflict: (conflict_id: string, keep: "mine" | "theirs") =>
      commit((revision) =>
        api.POST("/api/conflicts/{conflict_id}", {
          params: { path: { conflict_id } },
          body: { keep, revision },
        }),
      ),
  };
}

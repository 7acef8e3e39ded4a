/** The queries that features share. Keys start with "library" or "tree", or with "document" and its id. */
import { QueryClient, queryOptions, useQuery } from "@tanstack/react-query";
import { api, unwrap } from "./client";
import type { Doc, TreeNode } from "./types";

export const documentParams = (doc_id: string) => ({ params: { path: { doc_id } } });
export const nodeParams = (node_id: string) => ({ params: { path: { node_id } } });

export const statusQuery = queryOptions({
  queryKey: ["library", "status"],
  queryFn: () => unwrap(api.GET("/api/status")),
});

export const settingsQuery = queryOptions({
  queryKey: ["library", "settings"],
  queryFn: () => unwrap(api.GET("/api/settings")),
});

export const CHECKED_PARAMS = { query: { entries: false } };

/** The checked documents, with their number in each folder. */
export const checkedQuery = queryOptions({
  queryKey: ["library", "active"],
  queryFn: () => unwrap(api.GET("/api/library/active", { params: CHECKED_PARAMS })),
});

/**
 * The ids of the checked documents, or null if the whole library is searched. The list is empty if
 * all the checked documents have been deleted.
 */
export const checkedSourcesQuery = queryOptions({
  ...checkedQuery,
  select: ({ limited, doc_ids }) => (limited ? doc_ids : null),
});

/** The folders that the user made by name. They stay while they are empty. */
export const madeFoldersQuery = queryOptions({
  queryKey: ["library", "folders"],
  queryFn: () => unwrap(api.GET("/api/folders")),
});

export const modelsQuery = queryOptions({
  queryKey: ["models"],
  queryFn: () => unwrap(api.GET("/api/librarian/setup")),
});

/** Fetches a document from the server, bypassing the cache. */
export function fetchDocument(doc_id: string): Promise<Doc> {
  const params = { path: { doc_id }, query: { chunks: false } };
  return unwrap(api.GET("/api/documents/{doc_id}", { params }));
}

export const documentQuery = (docId: string) =>
  queryOptions({ queryKey: ["document", docId], queryFn: () => fetchDocument(docId) });

export const outlineQuery = (docId: string) =>
  queryOptions({
    queryKey: ["document", docId, "outline"],
    queryFn: () => unwrap(api.GET("/api/documents/{doc_id}/outline", documentParams(docId))),
  });

export const pagesQuery = (docId: string) =>
  queryOptions({
    queryKey: ["document", docId, "pages"],
    queryFn: () => unwrap(api.GET("/api/documents/{doc_id}/pages", documentParams(docId))),
  });

export const contentsQuery = (
  docId: string,
  node_id: string,
  query: { page?: number; direct?: boolean },
) =>
  queryOptions({
    queryKey: ["document", docId, "contents", node_id, query],
    queryFn: (): Promise<TreeNode[]> =>
      unwrap(api.GET("/api/nodes/{node_id}/contents", { params: { path: { node_id }, query } })),
  });

export const sourcesQuery = queryOptions({
  queryKey: ["library", "sources"],
  queryFn: () => unwrap(api.GET("/api/sources")),
});

export const queryClient = new QueryClient({
  // The server is usually on this machine, where "offline" means nothing.
  defaultOptions: {
    queries: { retry: false, staleTime: 60_000, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** Refetches the lists on show, the stats, and the parts of the tree that have changed. */
export const invalidateLibrary = () => queryClient.invalidateQueries({ queryKey: ["library"] });

export const invalidateDocument = (docId: string) =>
  queryClient.invalidateQueries({ queryKey: ["document", docId] });

/** This is false with a read-only token. The server enforces that; the app only hides controls. */
export const getCanWrite = () =>
  queryClient.getQueryData(statusQuery.queryKey)?.read_only === false;

export const useCanWrite = () =>
  useQuery({ ...statusQuery, select: (status) => !status.read_only }).data ?? false;

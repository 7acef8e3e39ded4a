import { type Query, queryOptions, useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { api, unwrap } from "./client";
import { fetchByIds } from "./documents";
import {
  fetchDocument,
  invalidateDocument,
  invalidateLibrary,
  queryClient,
  sourcesQuery,
  statusQuery,
} from "./queries";
import { type Doc, isImporting } from "./types";

const BUSY_POLL_MS = 1_000;
const IDLE_POLL_MS = 5_000;

/** A document also changes while it is embedded, which is no reason to fetch its text again. */
const stateOf = (doc?: Doc) =>
  doc ? [doc.revision, doc.status, doc.source.state, doc.library_path, doc.error].join() : "";

const seenStates = new Map<string, string>();

async function refreshDocuments(changedIds: string[]) {
  const cached = queryClient.getQueryCache().findAll({ queryKey: ["document"] });
  const cachedIds = new Set(cached.map((query) => query.queryKey[1]));
  const ids = changedIds.filter((id) => cachedIds.has(id));
  const current = new Map((await fetchByIds(ids)).map((doc) => [doc.id, doc]));
  for (const id of ids) {
    const state = stateOf(current.get(id));
    if (seenStates.get(id) !== state) invalidateDocument(id);
    seenStates.set(id, state);
  }
}

async function refreshFolders(folders: string[] | null) {
  const changed = folders && new Set<unknown>(folders);
  const predicate = ({ queryKey, state }: Query) =>
    !changed || changed.has(queryKey[1]) || !!state.error;
  // A page that is on its way may have been read before the change.
  await queryClient.cancelQueries({ queryKey: ["tree"], predicate });
  await queryClient.invalidateQueries({ queryKey: ["tree"], predicate });
}

/** The library's version. Fetching it refreshes the folders and documents that have changed. */
export const versionQuery = queryOptions({
  queryKey: ["library", "version"],
  async queryFn({ client, queryKey }): Promise<number> {
    const query = { since: client.getQueryData<number>(queryKey) };
    const changes = await unwrap(api.GET("/api/library/changes", { params: { query } }));
    await Promise.all([refreshFolders(changes.folders), refreshDocuments(changes.doc_ids)]);
    return changes.version;
  },
});

/** Sources are polled separately, because a folder can fail without any change in the stats. */
export const useSourcesPolling = () =>
  useQuery({
    ...sourcesQuery,
    staleTime: 0,
    refetchInterval: ({ state }) =>
      state.data?.folders.some((folder) => folder.state === "syncing")
        ? BUSY_POLL_MS
        : IDLE_POLL_MS,
  });

/**
 * Polls the library's stats and refetches what has changed, so that imports and changes by other
 * clients appear without a reload.
 */
export function useLibraryPolling() {
  const status = useQuery({
    ...statusQuery,
    refetchInterval: ({ state }) =>
      state.data?.stats.importing || state.data?.waits.length ? BUSY_POLL_MS : IDLE_POLL_MS,
  });
  const stats = status.data?.stats;
  const previousStats = useRef(stats);
  useEffect(() => {
    if (previousStats.current && previousStats.current !== stats) {
      // After a change made here, the tree is being refreshed already, and need not start over.
      const refreshing = queryClient
        .getQueryCache()
        .find({ queryKey: versionQuery.queryKey })?.promise;
      Promise.allSettled([refreshing]).then(() =>
        queryClient.invalidateQueries({
          queryKey: ["library"],
          predicate: (query) => query.queryKey[1] !== "status",
        }),
      );
    }
    previousStats.current = stats;
  }, [stats]);

  return status;
}

const POLL_MS = 700;

/** Waits until a document's import has ended, and throws the reason if it failed. */
export async function waitForImport(docId: string) {
  invalidateLibrary();
  let doc = await fetchDocument(docId);
  while (isImporting(doc)) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    doc = await fetchDocument(docId);
  }
  await Promise.all([invalidateLibrary(), invalidateDocument(docId)]);
  if (doc.error && doc.error_code !== "held") throw new Error(doc.error);
}

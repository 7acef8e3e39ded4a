/** A folder's subfolders and documents arrive in pages, as they come into view. */

import { queryOptions, type UseQueryResult, useQueries, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, unwrap } from "../../api/client";
import { ancestorFolders } from "../../api/paths";
import { documentParams } from "../../api/queries";
import { type FolderPage, type FolderPages, folderKey, PAGE_ROWS, type VisibleRow } from "./items";
import { useTree } from "./store";

/** Only the library's changes make a page stale. See `api/polling.ts`. */
export const folderPageQuery = (folder: string, page: number) =>
  queryOptions({
    queryKey: ["tree", folder, page],
    queryFn({ signal }) {
      const query = { folder, offset: page * PAGE_ROWS, limit: PAGE_ROWS };
      return unwrap(api.GET("/api/library/tree", { params: { query }, signal }));
    },
    staleTime: Number.POSITIVE_INFINITY,
  });

/** Returns, for each folder above the scroll target, the offset in it that leads there. */
export function useTargetOffsets() {
  const docId = useTree((state) => state.scrollTarget?.docId);
  const { data, isFetching } = useQuery({
    queryKey: ["library", "tree-offsets", docId],
    queryFn: () =>
      unwrap(api.GET("/api/documents/{doc_id}/tree-offsets", documentParams(docId ?? ""))),
    enabled: !!docId,
  });
  return isFetching ? undefined : data;
}

const pageKey = (folder: string, offset: number) => `${Math.floor(offset / PAGE_ROWS)}/${folder}`;

function parsePageKey(key: string) {
  const at = key.indexOf("/");
  return [key.slice(at + 1), Number(key.slice(0, at))] as const;
}

/** Names the page that holds a row, or the row's document. */
export const pageKeyOf = ({ parent, index }: VisibleRow): string =>
  parent && !parent.item.folder
    ? pageKeyOf(parent)
    : pageKey(parent?.item.folder?.path ?? "", index);

const combine = (results: UseQueryResult<FolderPage>[]) => ({
  fetched: results.map((result) => result.data ?? result.error ?? undefined),
  busy: results.some((result) => result.isFetching),
});

/** Pages that have left the view keep their rows, but are fetched again only when they return. */
export function useFolderPages(inView: string[]) {
  const expanded = useTree((state) => state.expanded);
  const offsets = useTargetOffsets();
  const [seen, setSeen] = useState<string[]>([]);
  const firstPages = [...expanded.keys()]
    .filter((key) => key.startsWith(folderKey("")))
    .map((key) => pageKey(key.slice(folderKey("").length), 0));
  const targetPages = Object.entries(offsets ?? {}).map((each) => pageKey(...each));
  const wanted = new Set([pageKey("", 0), ...firstPages, ...targetPages, ...inView]);
  const unseen = [...wanted].filter((key) => !seen.includes(key));
  if (unseen.length) setSeen([...seen, ...unseen]);

  const keys = useMemo(() => {
    const isOpen = (folder: string) =>
      !folder || ancestorFolders(`${folder}/`).every((path) => expanded.has(folderKey(path)));
    return seen.filter((key) => isOpen(parsePageKey(key)[0]));
  }, [seen, expanded]);
  const { fetched, busy } = useQueries({
    queries: keys.map((key) => ({
      ...folderPageQuery(...parsePageKey(key)),
      enabled: wanted.has(key),
    })),
    combine,
  });
  const pages = useMemo(() => {
    const pages: FolderPages = new Map();
    keys.forEach((key, index) => {
      const [[folder, page], result] = [parsePageKey(key), fetched[index]];
      if (result) pages.set(folder, (pages.get(folder) ?? new Map()).set(page, result));
    });
    return pages;
  }, [keys, fetched]);
  return { pages, busy };
}

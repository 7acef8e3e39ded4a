/** Parts of the list of documents. Nothing fetches all of it, since it may be very long. */

import { keepPreviousData, queryOptions, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { api, unwrap } from "./client";
import type { operations } from "./schema";
import type { Doc } from "./types";

type ListParams = NonNullable<operations["list_documents"]["parameters"]["query"]>;
type IdParams = operations["list_document_ids"]["parameters"]["query"];

const IDS_PER_REQUEST = 200; // More would make too long a URL.
const PAGE_SIZE = 50;

export const fetchList = (query: ListParams, signal?: AbortSignal) =>
  unwrap(api.GET("/api/library", { params: { query: { ...query, navigation: false } }, signal }));

export const listQuery = (params: ListParams) =>
  queryOptions({
    queryKey: ["library", "list", params],
    queryFn: ({ signal }) => fetchList(params, signal),
    placeholderData: keepPreviousData,
  });

export const fetchIds = (query: IdParams) =>
  unwrap(api.GET("/api/library/ids", { params: { query } }));

export const idsQuery = (params: IdParams) =>
  queryOptions({ queryKey: ["library", "ids", params], queryFn: () => fetchIds(params) });

/** Returns those of the documents that are in the library. */
export async function fetchByIds(ids: string[], signal?: AbortSignal) {
  const documents: Doc[] = [];
  for (let start = 0; start < ids.length; start += IDS_PER_REQUEST) {
    const page = await fetchList({ ids: ids.slice(start, start + IDS_PER_REQUEST) }, signal);
    documents.push(...page.documents);
  }
  return documents;
}

/** Returns a lookup of some documents by their ids. It is undefined until they first arrive. */
export function useDocuments(wanted: (string | undefined)[]) {
  const ids = [...new Set(wanted)].filter((id): id is string => !!id).sort();
  const documents = useQuery({
    queryKey: ["library", "by-id", ids],
    queryFn: ({ signal }) => fetchByIds(ids, signal),
    placeholderData: keepPreviousData,
  }).data;
  return documents && ((id?: string) => documents.find((doc) => doc.id === id));
}

/** Returns the start of a list, with what `PagedList` needs to fetch more of it. */
export function useDocumentPages(params: ListParams) {
  const query = useInfiniteQuery({
    queryKey: ["library", "pages", params],
    queryFn: ({ pageParam: offset, signal }) =>
      fetchList({ ...params, offset, limit: PAGE_SIZE }, signal),
    initialPageParam: 0,
    getNextPageParam: ({ total }, _pages, offset) =>
      offset + PAGE_SIZE < total ? offset + PAGE_SIZE : null,
    placeholderData: keepPreviousData,
    select({ pages }) {
      // A document that was added between two requests pushes another onto both pages.
      const byId = new Map(pages.flatMap((page) => page.documents).map((doc) => [doc.id, doc]));
      return { items: [...byId.values()], total: pages.at(-1)?.total ?? 0 };
    },
  });
  return { query, onMore: () => query.fetchNextPage() };
}

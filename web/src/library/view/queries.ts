import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, unwrap } from "../../api/client";

export const PAGE_SIZE = 60;

export const facetsQuery = (query: string, folder: string) =>
  queryOptions({
    queryKey: ["library", "facets", query, folder],
    queryFn: ({ signal }) =>
      unwrap(api.GET("/api/library/facets", { params: { query: { query, folder } }, signal })),
    placeholderData: keepPreviousData,
  });

export const savedSearchesQuery = queryOptions({
  queryKey: ["library", "saved-searches"],
  queryFn: () => unwrap(api.GET("/api/saved-searches")),
});

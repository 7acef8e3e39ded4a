import { keepPreviousData, type UseQueryResult, useQueries, useQuery } from "@tanstack/react-query";
import { useDeferredValue, useEffect, useMemo, useState } from "react";
import { api, unwrap } from "../../api/client";
import { fetchByIds, fetchList } from "../../api/documents";
import { contentsQuery, outlineQuery } from "../../api/queries";
import { isPassage, type TreeNode } from "../../api/types";
import { filteredItems } from "./filter";
import {
  documentItems,
  type FetchedNodes,
  folderItems,
  folderKey,
  type VisibleRow,
  visibleRows,
} from "./items";
import { useFolderPages } from "./pages";
import { collapse, expand, useTree } from "./store";

const DEBOUNCE_MS = 200;
const MAX_MATCHES = 200;

const dataOrErrors = <T>(results: UseQueryResult<T[]>[]) =>
  results.map((result) => result.data ?? result.error ?? undefined);
const onlyPassages = (nodes: TreeNode[]) => nodes.filter(isPassage);

function useFetched<T>(ids: string[], fetched: (T[] | Error | undefined)[]): FetchedNodes<T> {
  return useMemo(() => new Map(ids.map((id, index) => [id, fetched[index]])), [ids, fetched]);
}

function useWholeTree(pagesInView: string[]) {
  const expanded = useTree((state) => state.expanded);
  const { nodeIds, docIds } = useMemo(() => {
    const nodeIds = [...expanded.keys()].filter((key) => expanded.get(key));
    return { nodeIds, docIds: nodeIds.filter((id) => expanded.get(id) === id) };
  }, [expanded]);
  const outlines = useFetched(
    docIds,
    useQueries({ queries: docIds.map(outlineQuery), combine: dataOrErrors }),
  );
  const queries = nodeIds.map((id) => ({
    ...contentsQuery(expanded.get(id) as string, id, { direct: true }),
    select: onlyPassages,
  }));
  const passages = useFetched(nodeIds, useQueries({ queries, combine: dataOrErrors }));
  const { pages, busy: arePagesBusy } = useFolderPages(pagesInView);
  // A library with one top folder would otherwise show just a single collapsed row.
  const top = pages.get("")?.get(0);
  const topFolders = top && !(top instanceof Error) ? top.folders : [];
  const onlyFolder = topFolders.length === 1 ? topFolders[0]?.value : undefined;
  useEffect(() => {
    if (onlyFolder) expand(folderKey(onlyFolder), null);
  }, [onlyFolder]);

  const rows = useMemo(() => {
    const items = folderItems("", pages, (doc) =>
      doc.page_count ? () => documentItems(doc, outlines, passages) : undefined,
    );
    return visibleRows(items, (item) => expanded.has(item.key));
  }, [pages, outlines, passages, expanded]);

  function toggle({ item, open: isOpen }: VisibleRow) {
    if (isOpen) collapse(item.key);
    else expand(item.key, item.kind === "passages" ? null : (item.doc?.id ?? null));
  }
  const busy = arePagesBusy || [...outlines.values(), ...passages.values()].includes(undefined);
  return { rows, toggle, busy };
}

/** Finds the sections and passages that have `text`, with their documents. */
async function fetchMatches(containing: string, signal: AbortSignal) {
  const query = { containing, limit: MAX_MATCHES };
  const nodes = await unwrap(api.GET("/api/nodes", { params: { query }, signal }));
  const documents = await fetchByIds([...new Set(nodes.map((node) => node.doc_id))], signal);
  return { nodes, documents };
}

function useFilteredTree(text: string) {
  const [debounced, setDebounced] = useState(text);
  const [closed, setClosed] = useState<string[]>([]);
  useEffect(() => {
    setClosed([]);
    const timer = setTimeout(() => setDebounced(text), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const params = { contains: debounced, limit: MAX_MATCHES };
  const named = useQuery({
    queryKey: ["library", "named", debounced],
    queryFn: ({ signal }) => (debounced ? fetchList(params, signal) : null),
    placeholderData: keepPreviousData,
  });
  const matches = useQuery({
    queryKey: ["library", "matches", debounced],
    queryFn: ({ signal }) => (debounced ? fetchMatches(debounced, signal) : null),
    placeholderData: keepPreviousData,
  });
  const rows = useMemo(() => {
    const documents = [named.data, matches.data].flatMap((found) => found?.documents ?? []);
    const items = filteredItems(documents, debounced, matches.data?.nodes ?? []);
    return visibleRows(items, (item) => !closed.includes(item.key));
  }, [debounced, named.data, matches.data, closed]);

  const toggle = ({ item, open: isOpen }: VisibleRow) =>
    setClosed(isOpen ? [...closed, item.key] : closed.filter((key) => key !== item.key));
  const busy = named.isFetching || matches.isFetching || debounced !== text;
  const isTruncated =
    (named.data?.total ?? 0) > MAX_MATCHES || matches.data?.nodes.length === MAX_MATCHES;
  const notice =
    (named.error ?? matches.error)?.message ??
    (isTruncated ? `The first ${MAX_MATCHES} matches are shown.` : "");
  return { rows, toggle, busy, notice };
}

/** Returns the rows of the whole tree, or only the matching ones while there is a filter. */
export function useRows(pagesInView: string[]) {
  const text = useDeferredValue(useTree((state) => state.filter)).trim();
  const whole = useWholeTree(pagesInView);
  const filtered = useFilteredTree(text);
  return text ? { ...filtered, filter: text } : { ...whole, filter: text, notice: "" };
}

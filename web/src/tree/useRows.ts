import { keepPreviousData, type UseQueryResult, useQueries, useQuery } from "@tanstack/react-query";
import { useDeferredValue, useEffect, useMemo, useState } from "react";
import { api, reply } from "../api/client";
import { contentsQuery, outlineQuery } from "../api/queries";
import { type Doc, isPassage, type TreeNode } from "../api/types";
import { filteredItems } from "./filtering";
import { documentItems, type Fetched, folderItems, folderKey, shelve } from "./items";
import { type Row, visibleRows } from "./rows";
import { close, filter, open, opened } from "./state";

const TYPING_PAUSE_MS = 200;
const MOST_MATCHES = 200;

const outcomes = <T>(results: UseQueryResult<T[]>[]) =>
  results.map((result) => result.data ?? result.error ?? undefined);
const onlyPassages = (nodes: TreeNode[]) => nodes.filter(isPassage);

function useFetched<T>(ids: string[], fetched: (T[] | Error | undefined)[]): Fetched<T> {
  return useMemo(() => new Map(ids.map((id, index) => [id, fetched[index]])), [ids, fetched]);
}

function useWholeTree(documents: Doc[]) {
  const openKeys = opened.useValue();
  const { nodeIds, docIds } = useMemo(() => {
    const nodeIds = [...openKeys.keys()].filter((key) => openKeys.get(key));
    return { nodeIds, docIds: nodeIds.filter((id) => openKeys.get(id) === id) };
  }, [openKeys]);
  const outlines = useFetched(
    docIds,
    useQueries({ queries: docIds.map(outlineQuery), combine: outcomes }),
  );
  const queries = nodeIds.map((id) => ({
    ...contentsQuery(openKeys.get(id) as string, id, { direct: true }),
    select: onlyPassages,
  }));
  const passages = useFetched(nodeIds, useQueries({ queries, combine: outcomes }));
  const root = useMemo(() => shelve(documents), [documents]);
  // A library that is one folder would otherwise greet its reader with a single closed row.
  const [onlyFolder] = root.folders.size === 1 ? root.folders.keys() : [];
  useEffect(() => {
    if (onlyFolder) open(folderKey(onlyFolder), null);
  }, [onlyFolder]);

  const rows = useMemo(() => {
    const items = folderItems(root, (doc) =>
      doc.page_count ? () => documentItems(doc, outlines, passages) : undefined,
    );
    return visibleRows(items, (item) => openKeys.has(item.key));
  }, [root, outlines, passages, openKeys]);

  function toggle({ item, open: isOpen }: Row) {
    if (isOpen) close(item.key);
    else open(item.key, item.kind === "passages" ? null : (item.doc?.id ?? null));
  }
  const busy = [...outlines.values(), ...passages.values()].includes(undefined);
  return { rows, toggle, busy };
}

function useFilteredTree(documents: Doc[], text: string) {
  const [settled, setSettled] = useState(text);
  const [closed, setClosed] = useState<string[]>([]);
  useEffect(() => {
    setClosed([]);
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const query = { containing: settled, limit: MOST_MATCHES };
  const matches = useQuery({
    queryKey: ["library", "matches", settled],
    queryFn: ({ signal }) =>
      settled ? reply(api.GET("/api/nodes", { params: { query }, signal })) : [],
    placeholderData: keepPreviousData,
  });
  const rows = useMemo(() => {
    const items = text ? filteredItems(documents, text, matches.data ?? []) : [];
    return visibleRows(items, (item) => !closed.includes(item.key));
  }, [documents, text, matches.data, closed]);

  const toggle = ({ item, open: isOpen }: Row) =>
    setClosed(isOpen ? [...closed, item.key] : closed.filter((key) => key !== item.key));
  const busy = matches.isFetching || settled !== text;
  const cut = matches.data?.length === MOST_MATCHES;
  const remark =
    matches.error?.message ?? (cut ? `The first ${MOST_MATCHES} matches are shown.` : "");
  return { rows, toggle, busy, remark };
}

/** The rows of the whole tree or, while a filter is typed, of what matches it. */
export function useRows(documents: Doc[]) {
  const text = useDeferredValue(filter.useValue()).trim();
  const whole = useWholeTree(documents);
  const filtered = useFilteredTree(documents, text);
  return text ? { ...filtered, text } : { ...whole, text, remark: "" };
}

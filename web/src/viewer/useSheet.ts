import { useQuery } from "@tanstack/react-query";
import { useCallback, useEffect, useMemo } from "react";
import { cache } from "../api/cache";
import { api, reply } from "../api/client";
import { atNode, contentsQuery, outlineQuery } from "../api/queries";
import { type Doc, idOf, isPassage, locationsOf, type Page, type TreeNode } from "../api/types";
import { jumps, place } from "../app/navigation";
import { TERM_SEPARATOR } from "../app/place";
import { sectionOnPage } from "../text/outline";
import { follow, reading } from "../tree/state";
import { leaveBookmark } from "./bookmarks";
import { type Marks, markedLocations } from "./marks";
import type { Sheet } from "./sheet";

export const touches = (node: TreeNode, page: number) =>
  (node.page_num ?? page) === page || locationsOf(node).some((location) => location.page === page);

const sectionIdOf = (node: TreeNode) => (isPassage(node) ? node.section_id : node.id);

/** What the address marks. An id from before an edit or a new edition leads to its successor. */
export function useMarks(docId: string) {
  const { at, quote, terms } = place.useValue();
  const target = useQuery({
    queryKey: ["document", docId, "node", at],
    queryFn: () => reply(api.GET("/api/nodes/{node_id}", atNode(at as string))),
    enabled: !!at,
  });
  const found = target.data?.doc_id === docId ? target.data : undefined;
  const node = found?.passage ?? found?.section ?? undefined;
  const marks: Marks = useMemo(
    () => ({ node, quote, terms: terms?.split(TERM_SEPARATOR) ?? [] }),
    [node, quote, terms],
  );
  const markedPage = markedLocations(marks)[0]?.page ?? node?.page_num;
  const state = target.isError ? "gone" : found?.state;
  return { marks, markedPage, state, isLoading: target.isLoading };
}

function useNodes(doc: Doc, page: number) {
  const onPage = (n: number) => contentsQuery(doc.id, doc.id, { page: n });
  const runsOn = page > 1 && doc.doc_format !== "epub";
  const query = useQuery(onPage(page));
  const before = useQuery({ ...onPage(page - 1), enabled: runsOn }).data;
  const nodes = useMemo(() => {
    const carried = (runsOn && before?.filter((node) => touches(node, page))) || [];
    return [...carried, ...(query.data ?? [])];
  }, [runsOn, before, query.data, page]);

  useEffect(() => {
    if (query.data && page < doc.page_count) {
      cache.prefetchQuery(contentsQuery(doc.id, doc.id, { page: page + 1 }));
    }
  }, [doc.id, doc.page_count, page, query.data]);
  return { nodes, query };
}

/** Tells the tree and the bookmark what is being read: the marked node, else the page's section. */
function useFollowing(docId: string, page: number, node: TreeNode | undefined, waits: boolean) {
  const outline = useQuery(outlineQuery(docId)).data;
  const jump = jumps.useValue();
  const here = node && touches(node, page) ? node : undefined;
  const sectionId = here ? sectionIdOf(here) : outline && sectionOnPage(outline, page)?.id;
  const passageId = here && isPassage(here) ? idOf(here) : undefined;
  // A turn or jump undoes any scrolling.
  useEffect(() => {
    if (!waits) follow({ docId, sectionId, passageId });
  }, [docId, sectionId, passageId, waits, page, jump]);
  useEffect(() => () => reading.set(null), []);
  const at = here && idOf(here);
  useEffect(() => {
    if (!waits) leaveBookmark({ docId, page, at });
  }, [docId, page, at, waits]);

  return useCallback(
    (scrolledTo: TreeNode) => {
      leaveBookmark({ docId, page, at: idOf(scrolledTo) });
      const sectionId = sectionIdOf(scrolledTo);
      if (reading.get()?.sectionId !== sectionId) follow({ docId, sectionId });
    },
    [docId, page],
  );
}

export function useSheet(doc: Doc, pages: Page[], number: number, marks: Marks, waits: boolean) {
  const { nodes, query } = useNodes(doc, number);
  const { anchor } = place.useValue(); // whose place the chapter reports
  const onScrolledTo = useFollowing(doc.id, number, marks.node, waits || !!anchor);
  const page = pages[number - 1] as Page;
  const sheet: Sheet = { doc, page, pages, nodes, marks, linked: false, onScrolledTo };
  return { sheet, nodesQuery: query };
}

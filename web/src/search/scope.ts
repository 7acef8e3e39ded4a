import { useQuery } from "@tanstack/react-query";
import { idsQuery } from "../api/documents";
import { checkedSourcesQuery } from "../api/queries";
import { navigate } from "../ui/navigation";

export const SEARCH_BOX_ID = "search-box";

type Kind = "doc" | "folder" | "section";

/** Builds the URL's `scope`. Without one, the checked sources are searched, or else everything. */
export const scopeOf = (kind: Kind, value: string) => `${kind}:${value}`;

export function scopeParameters(scope = "") {
  const [kind, value] = [scope.split(":", 1)[0], scope.slice(scope.indexOf(":") + 1)];
  if (kind === "doc") return { doc_id: [value] };
  if (kind === "folder") return { folder: value };
  if (kind === "section") return { section_id: value };
  return kind === "all" ? {} : { session_id: "default" };
}

/** Returns a test of whether a whole document lies within a scope. */
export function useIsInScope(scope?: string) {
  const { doc_id, folder, section_id, session_id } = scopeParameters(scope);
  const checked = useQuery(checkedSourcesQuery).data;
  const inFolder = useQuery({ ...idsQuery({ folder }), enabled: !!folder }).data;
  const ids = folder ? (inFolder ?? []) : session_id ? checked : doc_id;
  return (docId: string) => !section_id && (ids?.includes(docId) ?? true);
}

export function focusSearch() {
  const box = document.getElementById(SEARCH_BOX_ID) as HTMLInputElement;
  box.focus();
  box.select();
}

export function searchWithin(kind: Kind, value: string) {
  navigate({ scope: scopeOf(kind, value), panel: "search" });
  focusSearch();
}

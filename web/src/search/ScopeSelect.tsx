import { useQuery } from "@tanstack/react-query";
import { useDocuments } from "../api/documents";
import { sectionPath } from "../api/outline";
import { ancestorFolders } from "../api/paths";
import { checkedSourcesQuery, outlineQuery } from "../api/queries";
import { pluralize } from "../ui/format";
import { navigate, useReadingPosition, useUrlState } from "../ui/navigation";
import { scopeOf, scopeParameters } from "./scope";

/** Offers the library, the checked sources, and the open folder, document and section as scopes. */
export function ScopeSelect() {
  const { doc: docId = "", scope = "" } = useUrlState();
  const checked = useQuery(checkedSourcesQuery).data;
  const outline = useQuery({ ...outlineQuery(docId), enabled: !!docId }).data ?? [];
  const sectionId = useReadingPosition().position?.sectionId;
  const chosen = scopeParameters(scope);
  const find = useDocuments([docId, chosen.doc_id?.[0]]);

  const options = new Map([
    ["", checked ? pluralize(checked.length, "checked source") : "Whole library"],
  ]);
  if (checked || scope === "all") options.set("all", "Whole library");
  const open = find?.(docId);
  for (const path of [...ancestorFolders(open?.library_path ?? ""), chosen.folder]) {
    if (path) options.set(scopeOf("folder", path), `Folder: ${path}`);
  }
  for (const doc of [open, find?.(chosen.doc_id?.[0])]) {
    if (doc) options.set(scopeOf("doc", doc.id), `Document: ${doc.title}`);
  }
  for (const section of [
    ...sectionPath(outline, sectionId),
    ...sectionPath(outline, chosen.section_id),
  ]) {
    options.set(scopeOf("section", section.id), `Section: ${section.title}`);
  }
  if (!options.has(scope)) options.set(scope, "Chosen earlier");

  return (
    <select
      aria-label="Scope"
      value={scope}
      onChange={(event) => navigate({ scope: event.target.value })}
      className="field flex-1 truncate border-divider text-xs"
    >
      {[...options].map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

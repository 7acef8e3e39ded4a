import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { outlineQuery } from "../api/queries";
import type { Doc } from "../api/types";
import { documentActions } from "../library/documentActions";
import { breadcrumb } from "../text/format";
import { trailTo } from "../text/outline";
import { reading } from "../tree/state";
import { MenuButton } from "../ui/menu";

/** The document's title, the section being read, and what can be done with the document. */
export function TitleBar({ doc, children }: { doc: Doc; children?: ReactNode }) {
  const outline = useQuery(outlineQuery(doc.id)).data ?? [];
  const trail = trailTo(outline, reading.useValue()?.sectionId).map((section) => section.title);
  const section = breadcrumb([doc.title, ...trail])
    .slice(1)
    .at(-1);
  useEffect(() => {
    document.title = `${doc.title} – Treeshelf`;
    return () => {
      document.title = "Treeshelf";
    };
  }, [doc.title]);
  return (
    <div className="-mb-1.5 flex h-11 shrink-0 items-center pr-2 pl-4">
      <div className="flex min-w-0 flex-1 items-baseline gap-2.5 pr-2">
        <h1 className="truncate font-serif text-base font-semibold" title={doc.title}>
          <bdi>{doc.title}</bdi>
        </h1>
        <bdi className="hidden min-w-0 shrink-50 truncate text-soft @xl:block">{section}</bdi>
      </div>
      {children}
      <MenuButton label="Document actions" actions={() => documentActions(doc)} />
    </div>
  );
}

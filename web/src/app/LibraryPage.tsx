import { useQuery } from "@tanstack/react-query";
import { FolderOpen } from "lucide-react";
import { AnnotationList } from "../annotations/AnnotationList";
import { listQuery } from "../api/documents";
import { sourcesQuery, statusQuery } from "../api/queries";
import type { Schema } from "../api/types";
import { Duplicates } from "../library/Duplicates";
import { Export } from "../library/Export";
import { LibraryStats } from "../library/LibraryStats";
import { Settings } from "../library/Settings";
import { TrashList } from "../library/TrashList";
import { setCheckedSources } from "../library/tree/commands";
import { LibraryView } from "../library/view/LibraryView";
import { ContinueReading } from "../reader/ContinueReading";
import { Retrievals } from "../search/Retrievals";
import { Welcome } from "../sources/AddDialog";
import { ImportProgress } from "../sources/ImportProgress";
import { Problems, Sources } from "../sources/Sources";
import { fileSize, timeAgo } from "../ui/format";
import { navigate, useUrlState } from "../ui/navigation";
import { EmptyState, QueryResult } from "../ui/status";
import { Tabs } from "../ui/Tabs";
import { documentMenu } from "./menus";

async function askAboutDocuments(ids: string[]) {
  await setCheckedSources(ids);
  navigate({ panel: "ask", about: undefined, chat: undefined });
}

function LibraryTabs({ status }: { status: Schema<"Status"> }) {
  const { view: requested } = useUrlState();
  const problems = useQuery(listQuery({ problems: true, limit: 0 })).data?.total ?? 0;
  const urls = useQuery(sourcesQuery).data?.failed_urls ?? [];
  const withCount = (title: string, n: number) => (n ? `${title} (${n.toLocaleString()})` : title);
  const isEmpty = !status.stats.documents;
  const emptyView = status.read_only ? (
    <EmptyState icon={FolderOpen} title="No documents yet" />
  ) : (
    <Welcome />
  );
  const views = [
    [
      "documents",
      "Documents",
      <div key="" className="space-y-5">
        <ContinueReading />
        {isEmpty ? emptyView : <LibraryView menu={documentMenu} onAsk={askAboutDocuments} />}
      </div>,
    ],
    [
      "sources",
      "Sources",
      <div key="" className="space-y-5">
        {!isEmpty && <LibraryStats stats={status.stats} />}
        <Sources menu={documentMenu} />
        {isEmpty && emptyView}
      </div>,
    ],
    ["highlights", "Highlights", !status.read_only && <AnnotationList key="" />],
    [
      "problems",
      withCount("Problems", problems + urls.length),
      <Problems key="" urls={urls} menu={documentMenu} />,
    ],
    ["duplicates", "Duplicates", <Duplicates key="" />],
    ["retrievals", "Retrievals", !status.read_only && <Retrievals key="" />],
    ["trash", withCount("Trash", status.stats.trashed), !status.read_only && <TrashList key="" />],
    ["export", "Export", <Export key="" />],
    [
      "settings",
      "Settings",
      !status.read_only && <Settings key="" canConfigure={status.may_configure} />,
    ],
  ] as const;
  const available = views.filter(([, , content]) => content);
  const [name, , content] = available.find(([each]) => each === requested) ?? views[0];
  return (
    <div>
      <Tabs
        label="Library"
        tabs={available.map(([each, title]) => [each, title])}
        value={name}
        onChange={(view) => navigate({ view: view === "documents" ? undefined : view })}
        barClass="-mx-2"
        panelClass={name === "documents" ? "pt-4" : "max-w-4xl pt-4"}
      >
        {content}
      </Tabs>
    </div>
  );
}

export function LibraryPage() {
  const status = useQuery(statusQuery);
  const stats = status.data?.stats;
  return (
    <div className="relative overflow-y-auto [scrollbar-gutter:stable]">
      <div className="mx-auto max-w-7xl space-y-3 px-5 py-6 lg:px-8">
        <div className="flex items-baseline justify-between gap-4">
          <h1 className="font-serif text-2xl font-semibold">Library</h1>
          {!!stats?.last_updated && (
            <p className="caption">
              {fileSize(stats.size_bytes)} · updated {timeAgo(stats.last_updated)}
            </p>
          )}
        </div>
        <ImportProgress />
        <QueryResult query={status}>{(data) => <LibraryTabs status={data} />}</QueryResult>
      </div>
    </div>
  );
}

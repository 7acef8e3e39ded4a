import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CircleCheck, FilePen, Folder, Globe, RefreshCw, Unlink } from "lucide-react";
import { useState } from "react";
import { api, unwrap } from "../api/client";
import { useDocumentPages } from "../api/documents";
import { useSourcesPolling } from "../api/polling";
import { documentParams, invalidateLibrary, useCanWrite } from "../api/queries";
import { type Doc, isImporting, type Schema } from "../api/types";
import { Button, IconButton } from "../ui/Button";
import { openForm } from "../ui/form";
import { pluralize, timeAgo } from "../ui/format";
import { ListRow, PagedList } from "../ui/lists";
import type { MenuItems } from "../ui/menu";
import { announceJob, SkippedList, skippedTitle } from "../ui/SkippedFiles";
import { EmptyState, ErrorNotice, QueryResult, Spinner } from "../ui/status";
import { toast, withErrorToast } from "../ui/toasts";
import { DocumentRow, SourceState } from "./DocumentRow";
import { RecoveryButton } from "./RecoveryButton";
import { refreshSource } from "./reimport";

type SourceFolder = Schema<"SourceFolder">;
type Props = { menu: (doc: Doc) => MenuItems };

const syncAll = async () =>
  announceJob(await unwrap(api.POST("/api/sources/sync")), "Checking every source for changes");

const confirmUnfollow = (folder: SourceFolder) =>
  openForm({
    title: `Stop following ${folder.library_path}?`,
    submit: "Stop following",
    fields: <p>Its documents stay in the library. New files in it will no longer be added.</p>,
    async onSubmit() {
      await api.DELETE("/api/sources/{folder_id}", { params: { path: { folder_id: folder.id } } });
      await invalidateLibrary();
    },
  });

const shareCorrections = (folder: SourceFolder) =>
  openForm({
    title: `Share your edits of ${folder.library_path}?`,
    submit: "Save to the folder",
    fields: (
      <p>
        Your summaries, keywords, exclusions, corrections and notes are written to the file{" "}
        <code>.treeshelf-corrections</code> in the folder, for you to commit. Those that others have
        put in it are applied.
      </p>
    ),
    async onSubmit() {
      const params = { path: { folder_id: folder.id } };
      const saved = await unwrap(api.POST("/api/sources/{folder_id}/corrections/save", { params }));
      const count = `The folder has ${pluralize(saved.count, "correction")}.`;
      toast([count, ...saved.problems.slice(0, 3)].join(" "), {
        failed: saved.problems.length > 0,
      });
      await invalidateLibrary();
    },
  });

function FolderSkippedFiles({ folder }: { folder: SourceFolder }) {
  const [isOpen, setOpen] = useState(false);
  const params = { path: { folder_id: folder.id } };
  const skipped = useQuery({
    queryKey: ["library", "skipped", folder.id, folder.synced_at],
    queryFn: () => unwrap(api.GET("/api/sources/{folder_id}/skipped", { params })),
    placeholderData: keepPreviousData,
    enabled: isOpen,
  });
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="caption">{skippedTitle(folder.skipped_count)}</summary>
      <QueryResult query={skipped}>{(files) => <SkippedList files={files} />}</QueryResult>
    </details>
  );
}

function FolderRow({ folder }: { folder: SourceFolder }) {
  const name = folder.library_path;
  const details = [
    pluralize(folder.document_count, "document"),
    folder.watched && "watched",
    folder.synced_at && timeAgo(folder.synced_at),
    folder.type === "google-drive" ? "Google Drive" : folder.uri,
  ];
  return (
    <ListRow
      icon={<Folder aria-hidden />}
      title={name}
      detail={details.filter(Boolean).join(" · ")}
      error={folder.error}
      footer={folder.skipped_count > 0 && <FolderSkippedFiles folder={folder} />}
    >
      <SourceState state={folder.state} />
      {useCanWrite() && (
        <>
          <IconButton
            label={`Refresh ${name}`}
            icon={RefreshCw}
            onClick={() => withErrorToast(() => refreshSource(folder.id))}
          />
          {folder.type === "local" && (
            <IconButton
              label={`Share your edits of ${name}`}
              icon={FilePen}
              onClick={() => shareCorrections(folder)}
            />
          )}
          <IconButton
            label={`Stop following ${name}`}
            icon={Unlink}
            onClick={() => confirmUnfollow(folder)}
          />
        </>
      )}
    </ListRow>
  );
}

export function Sources({ menu }: Props) {
  const sources = useSourcesPolling();
  const folders = sources.data?.folders ?? [];
  const { query, onMore } = useDocumentPages({ sort: "-added" });
  const canWrite = useCanWrite();
  return (
    <div className="space-y-6">
      <ErrorNotice error={sources.error} />
      <FailedUrls urls={sources.data?.failed_urls ?? []} />
      {folders.length > 0 && (
        <section>
          <h2 className="font-semibold">Followed folders</h2>
          <PagedList
            label="Followed folders"
            items={folders}
            row={(each) => <FolderRow key={each.id} folder={each} />}
          />
        </section>
      )}
      <section hidden={query.data?.total === 0}>
        <div className="flex h-8 items-center justify-between">
          <h2 className="font-semibold">Documents</h2>
          {canWrite && (
            <Button variant="quiet" icon={RefreshCw} onClick={() => withErrorToast(syncAll)}>
              Refresh all
            </Button>
          )}
        </div>
        <QueryResult query={query}>
          {(list) => (
            <PagedList
              label="Documents"
              {...{ ...list, onMore }}
              row={(doc) => <DocumentRow key={doc.id} doc={doc} menu={menu} />}
            />
          )}
        </QueryResult>
      </section>
    </div>
  );
}

export function Problems({ urls, menu }: Props & { urls: Doc[] }) {
  const { query, onMore } = useDocumentPages({ problems: true });
  if (query.data?.total === 0 && !urls.length) {
    return (
      <EmptyState icon={CircleCheck} title="No problems">
        Files that fail, and edits that conflict with a new edition, are listed here.
      </EmptyState>
    );
  }
  return (
    <div className="space-y-6">
      <QueryResult query={query}>
        {(list) => (
          <PagedList
            label="Problems"
            {...{ ...list, onMore }}
            row={(doc) => <DocumentRow key={doc.id} doc={doc} menu={menu} />}
          />
        )}
      </QueryResult>
      <FailedUrls urls={urls} />
    </div>
  );
}

async function removeFailedUrl(doc: Doc) {
  await api.DELETE("/api/library/{doc_id}", documentParams(doc.id));
  await invalidateLibrary();
}

/** Lists the URLs whose import has never produced a document. */
function FailedUrls({ urls }: { urls: Doc[] }) {
  const canWrite = useCanWrite();
  if (!urls.length) return null;
  return (
    <section>
      <h2 className="font-semibold">Failed URLs</h2>
      <PagedList
        label="Failed URLs"
        items={urls}
        row={(doc) => (
          <ListRow
            key={doc.id}
            icon={isImporting(doc) ? <Spinner /> : <Globe aria-hidden />}
            title={doc.source.uri}
            detail={`Tried ${timeAgo(doc.updated_at)}`}
            error={doc.error}
          >
            <RecoveryButton doc={doc} />
            {canWrite && (
              <Button variant="quiet" onClick={() => withErrorToast(() => removeFailedUrl(doc))}>
                Remove
              </Button>
            )}
          </ListRow>
        )}
      />
    </section>
  );
}

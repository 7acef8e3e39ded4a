import { queryOptions, useQuery } from "@tanstack/react-query";
import { Check, CircleAlert, Clock } from "lucide-react";
import { useMemo } from "react";
import { fetchByIds } from "../api/documents";
import { type Doc, isImporting } from "../api/types";
import { Button } from "../ui/Button";
import { fileSize, pluralize } from "../ui/format";
import { PagedList } from "../ui/lists";
import { SkippedFiles } from "../ui/SkippedFiles";
import { Meter, ServerMessage, Spinner } from "../ui/status";
import { withErrorToast } from "../ui/toasts";
import { RecoveryButton } from "./RecoveryButton";
import { type Upload, upload, useUploads } from "./uploads";

const MAX_SKIPPED_EXPANDED = 5;
const PHASES = {
  failed: <CircleAlert aria-hidden className="text-danger" />,
  working: <Spinner />,
  waiting: <Clock aria-hidden />,
  done: <Check aria-hidden className="text-accent" />,
};

type UploadStatus = { path: string; phase: keyof typeof PHASES; text: string; doc?: Doc };

function statusOf({ path, file, state, error }: Upload, doc: Doc | undefined): UploadStatus {
  if (state === "queued") return { path, phase: "waiting", text: "Waiting" };
  if (state === "sending")
    return { path, phase: "working", text: `Sending ${fileSize(file.size)}` };
  if (doc ? isImporting(doc) : !error) return { path, phase: "working", text: "Reading" };
  if (!doc || doc.error) return { path, phase: "failed", text: doc?.error ?? error ?? "", doc };
  return { path, phase: "done", text: pluralize(doc.chunk_count, "passage") };
}

/** The document of an upload, which is null if it has been removed, and when it was asked for. */
type Seen = Map<string, { doc: Doc | null; at: number }>;

/** What was fetched before the upload would describe the file's earlier edition. */
function documentOf({ docId, sentAt = 0 }: Upload, seen?: Seen) {
  const found = seen?.get(docId ?? "");
  return found && found.at >= sentAt ? found.doc : undefined;
}

/** Only the documents that are not yet imported are fetched again. */
const uploadedQuery = queryOptions({
  queryKey: ["library", "uploaded"],
  staleTime: 0,
  async queryFn({ client, queryKey, signal }): Promise<Seen> {
    const [seen, at] = [new Map(client.getQueryData<Seen>(queryKey)), Date.now()];
    const ids = useUploads.getState().uploads.flatMap((each) => {
      const isDone = statusOf(each, documentOf(each, seen) ?? undefined).phase === "done";
      return each.docId && !isDone ? each.docId : [];
    });
    for (const id of ids) seen.set(id, { doc: null, at });
    for (const doc of await fetchByIds(ids, signal)) seen.set(doc.id, { doc, at });
    return seen;
  },
});

export function UploadList() {
  const { uploads, skipped } = useUploads();
  const seen = useQuery(uploadedQuery).data;
  const rows = useMemo(() => {
    const order = Object.keys(PHASES);
    return uploads
      .flatMap((each) => {
        const doc = documentOf(each, seen);
        return doc === null ? [] : statusOf(each, doc);
      })
      .sort((a, b) => order.indexOf(a.phase) - order.indexOf(b.phase));
  }, [uploads, seen]);
  if (!rows.length && !skipped.length) return null;

  const countIn = (phase: UploadStatus["phase"]) =>
    rows.filter((row) => row.phase === phase).length;
  const unsent = uploads.filter(({ state }) => state === "unsent");
  const summary = [
    `${countIn("done").toLocaleString()} of ${pluralize(rows.length, "file")} imported`,
    countIn("failed") > 0 && `${countIn("failed").toLocaleString()} failed`,
  ];
  return (
    <div className="space-y-2">
      <div className="flex items-center justify-between">
        <p role="status" className="font-medium">
          {summary.filter(Boolean).join(", ")}
        </p>
        {unsent.length > 0 && (
          <Button onClick={() => withErrorToast(() => upload(unsent))}>Send again</Button>
        )}
      </div>
      <Meter
        fraction={(countIn("done") + countIn("failed")) / (rows.length || 1)}
        className="w-full"
      />
      <div tabIndex={0} className="max-h-60 overflow-y-auto">
        <PagedList
          label="Uploads"
          items={rows}
          row={({ path, phase, text, doc }) => (
            <li key={path} className="flex flex-wrap items-center gap-x-2 py-1.5 text-muted">
              {PHASES[phase]}
              <span className="min-w-0 flex-1 truncate text-fg">{path}</span>
              {doc && <RecoveryButton doc={doc} />}
              <span
                className={`text-xs ${phase === "failed" ? "w-full pl-6 text-danger wrap-anywhere" : ""}`}
              >
                <ServerMessage text={text} />
              </span>
            </li>
          )}
        />
      </div>
      <SkippedFiles files={skipped} open={skipped.length <= MAX_SKIPPED_EXPANDED} />
    </div>
  );
}

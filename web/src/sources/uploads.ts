/** The upload queue. It outlives the dialog, and sends one small batch at a time. */

import { create } from "zustand";
import { api, multipart, unwrap } from "../api/client";
import { invalidateLibrary, queryClient, statusQuery } from "../api/queries";
import type { SkippedFile } from "../ui/SkippedFiles";
import { type ImportOptions, useImportOptions } from "./ImportOptions";
import { filterFiles } from "./ignoreRules";
import { ALREADY_EXISTS, confirmNameConflicts, type IfExists } from "./nameConflicts";
import { type PickedFile, toBatches } from "./pickedFiles";

/** Once a file is sent, the status of its document shows the progress of the import. */
export type Upload = PickedFile & {
  state: "queued" | "sending" | "sent" | "unsent";
  docId?: string | null;
  sentAt?: number;
  error?: string | null;
};

export const useUploads = create(() => ({ uploads: [] as Upload[], skipped: [] as SkippedFile[] }));

const hasPendingUploads = () =>
  useUploads.getState().uploads.some(({ state }) => state === "queued" || state === "sending");

type UploadOptions = ImportOptions & { if_exists: IfExists };

const MAX_URGENT_FILES = 10;
// A few files do not wait for the batches of a large drop.
const queues = { bulk: Promise.resolve(), urgent: Promise.resolve() };

function updateUploads(batch: PickedFile[], change: (index: number) => Partial<Upload>) {
  const indexes = new Map(batch.map(({ file }, index) => [file, index]));
  useUploads.setState(({ uploads }) => ({
    uploads: uploads.map((each) => {
      const index = indexes.get(each.file);
      return index === undefined ? each : { ...each, ...change(index) };
    }),
  }));
}

/** Sends one batch, and returns the files that were refused because their names are in use. */
async function sendBatch(batch: PickedFile[], options: UploadOptions, bulk: boolean) {
  let conflicts: PickedFile[] = [];
  updateUploads(batch, () => ({ state: "sending" }));
  try {
    const { results } = await unwrap(
      api.POST("/api/documents/upload-batch", {
        params: { query: { ...options, wait: false, bulk } },
        ...multipart({
          files: batch.map(({ file }) => file),
          relative_paths: batch.map(({ path }) => path),
        }),
      }),
    );
    const sentAt = Date.now();
    conflicts = batch.filter((_, n) => results[n]?.code === ALREADY_EXISTS);
    updateUploads(batch, (n) => ({
      state: "sent",
      sentAt,
      docId: results[n]?.id,
      error: results[n]?.error,
    }));
    updateUploads(conflicts, () => ({
      state: "unsent",
      docId: null,
      error: "That name is in use.",
    }));
  } catch (error) {
    updateUploads(batch, () => ({ state: "unsent", error: (error as Error).message }));
  }
  if (!hasPendingUploads()) invalidateLibrary();
  else
    for (const name of ["status", "progress"])
      queryClient.invalidateQueries({ queryKey: ["library", name] });
  return conflicts;
}

async function enqueue(files: PickedFile[], options: UploadOptions) {
  updateUploads(files, () => ({ state: "queued", error: null }));
  const conflicts: PickedFile[] = [];
  const kind = files.length > MAX_URGENT_FILES ? "bulk" : "urgent";
  for (const batch of toBatches(files)) {
    queues[kind] = queues[kind].then(async () => {
      conflicts.push(...(await sendBatch(batch, options, kind === "bulk")));
    });
  }
  await queues[kind];
  return conflicts;
}

export async function upload(picked: PickedFile[]) {
  const options = useImportOptions.getState();
  const { suffixes } = await queryClient.ensureQueryData(statusQuery);
  const { accepted, skipped } = await filterFiles(picked, suffixes);
  const paths = new Set(accepted.map(({ path }) => path));
  const named = new Set([...paths, ...skipped.map(({ path }) => path)]);
  useUploads.setState((state) => ({
    skipped: [...skipped, ...state.skipped.filter(({ path }) => !named.has(path))],
    uploads: [
      ...accepted.map<Upload>(({ path, file }) => ({ path, file, state: "queued" })),
      ...state.uploads.filter(({ path }) => !paths.has(path)),
    ],
  }));
  const conflicts = await enqueue(accepted, { ...options, if_exists: "error" });
  if (!conflicts.length) return;
  const if_exists = await confirmNameConflicts(conflicts.map(({ path }) => path));
  await enqueue(conflicts, { ...options, if_exists });
}

addEventListener("beforeunload", (event) => {
  if (hasPendingUploads()) event.preventDefault();
});

/** From what was picked or dropped to the batches that are sent. */
export type Picked = { path: string; file: File };

const BATCH_FILES = 12;
const BATCH_BYTES = 24_000_000;

const isHidden = (name: string) => name.startsWith(".") || name === "node_modules";

export const fromInput = (files: Iterable<File>): Picked[] =>
  [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

async function filesUnder(entry: FileSystemEntry): Promise<Picked[]> {
  if (isHidden(entry.name)) return [];
  if (entry.isFile) {
    const file = await new Promise<File>((got, failed) =>
      (entry as FileSystemFileEntry).file(got, failed),
    );
    return [{ path: entry.fullPath.replace(/^\//, ""), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Picked[][] = [];
  // A reader gives a hundred entries at a time.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((got, failed) =>
      reader.readEntries(got, failed),
    );
    if (!entries.length) return found.flat();
    found.push(...(await Promise.all(entries.map(filesUnder))));
  }
}

/** Call it within the drop event: the browser empties the transfer afterwards. */
export async function fromDrop(transfer: DataTransfer): Promise<Picked[]> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry?.() ?? []);
  if (!entries.length) return fromInput(transfer.files);
  return (await Promise.all(entries.map(filesUnder))).flat();
}

/** As in a folder import: hidden files go unmentioned, and unsupported ones in a folder are counted. */
export function sift(picked: Picked[], suffixes: string[]) {
  const visible = picked.filter(({ path }) => !path.split("/").some(isHidden));
  const taken = visible.filter(
    ({ path }) =>
      !path.includes("/") || suffixes.some((suffix) => path.toLowerCase().endsWith(suffix)),
  );
  return { taken, unsupported: visible.length - taken.length };
}

export function batches<T extends { file: { size: number } }>(files: T[]): T[][] {
  const all: T[][] = [];
  let bytes = 0;
  for (const each of files) {
    const last = all.at(-1);
    bytes += each.file.size;
    if (last && last.length < BATCH_FILES && bytes <= BATCH_BYTES) last.push(each);
    else {
      all.push([each]);
      bytes = each.file.size;
    }
  }
  return all;
}

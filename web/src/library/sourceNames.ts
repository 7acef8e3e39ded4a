import type { Doc } from "../api/types";

export const SOURCE_NAMES: Record<Doc["source"]["type"], string> = {
  local: "File",
  upload: "Upload",
  url: "Web address",
  paste: "Pasted text",
  voice: "Recording",
  "google-drive": "Google Drive",
};

import { ClipboardPaste, Cloud, FolderUp, Link, Mic } from "lucide-react";

export const WAYS = [
  { name: "files", title: "Files", invitation: "Upload files or a folder", icon: FolderUp },
  { name: "paste", title: "Paste", invitation: "Paste text", icon: ClipboardPaste },
  { name: "url", title: "URL", invitation: "Fetch a web address", icon: Link },
  { name: "drive", title: "Google Drive", invitation: "Import from Google Drive", icon: Cloud },
  { name: "voice", title: "Voice", invitation: "Record your voice", icon: Mic },
] as const;

export type Way = (typeof WAYS)[number]["name"];

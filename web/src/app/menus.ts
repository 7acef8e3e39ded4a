/** The menus of documents and folders. They are here because their items span several features. */

import {
  Download,
  FileDown,
  FileUp,
  FolderInput,
  MessageSquareText,
  Pencil,
  Quote,
  RefreshCw,
  ScanText,
  Search,
  Table2,
  Trash,
} from "lucide-react";
import { urls } from "../api/client";
import type { Doc } from "../api/types";
import { askAbout } from "../ask/chat";
import { openEvidenceTable } from "../ask/evidence";
import { editsOf } from "../editing/edits";
import { nodeMenu, noteMenuItem, openRename } from "../editing/nodeMenu";
import { openCite } from "../library/Cite";
import { trashDocuments, trashFolder } from "../library/documents";
import { openMoveDocument, openMoveFolder } from "../library/MoveDialog";
import type { TreeActions } from "../library/tree/commands";
import { searchWithin } from "../search/scope";
import { uploadEdition } from "../sources/Editions";
import { isRefreshable, openReimport, refreshSource } from "../sources/reimport";
import type { MenuItems } from "../ui/menu";

function download(href: string) {
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}

const folderMenu = (path: string, fetchIds: () => Promise<string[]>): MenuItems => [
  [
    {
      label: "Search this folder",
      icon: Search,
      allowReadOnly: true,
      run: () => searchWithin("folder", path),
    },
    {
      label: "Evidence table of this folder",
      icon: Table2,
      allowReadOnly: true,
      run: async () => openEvidenceTable(await fetchIds()),
    },
    { label: "Rename or move…", icon: FolderInput, run: () => openMoveFolder(path) },
  ],
  [{ label: "Delete", icon: Trash, run: async () => trashFolder(path, await fetchIds()) }],
];

export function documentMenu(doc: Doc): MenuItems {
  const isRead = doc.page_count > 0;
  const exportAs = (label: string, format: "markdown" | "treelisty") =>
    isRead && {
      label,
      icon: FileDown,
      allowReadOnly: true,
      run: () => download(urls.export(format, doc.id)),
    };
  return [
    [
      isRead && {
        label: "Search this document",
        icon: Search,
        allowReadOnly: true,
        run: () => searchWithin("doc", doc.id),
      },
      isRead && {
        label: "Ask about this document",
        icon: MessageSquareText,
        allowReadOnly: true,
        run: () => askAbout(doc.id),
      },
      { label: "Cite…", icon: Quote, allowReadOnly: true, run: () => openCite(doc.id) },
      isRead && {
        label: "Rename…",
        icon: Pencil,
        run: () => openRename(doc.id, doc.id, doc.title),
      },
      { label: "Move…", icon: FolderInput, run: () => openMoveDocument(doc) },
      isRead && noteMenuItem(doc.id, doc.id),
    ],
    [
      isRefreshable(doc) && {
        label: "Refresh from its source",
        icon: RefreshCw,
        run: () => refreshSource(doc.id),
      },
      { label: "Upload a new edition…", icon: FileUp, run: () => uploadEdition(doc) },
      { label: "Read again…", icon: ScanText, run: () => openReimport(doc) },
    ],
    [
      {
        label: "Download the original",
        icon: Download,
        allowReadOnly: true,
        run: () => download(urls.original(doc.id)),
      },
      exportAs("Export as Markdown", "markdown"),
      exportAs("Export for TreeListy", "treelisty"),
    ],
    [{ label: "Delete", icon: Trash, run: () => trashDocuments([doc]) }],
  ];
}

export const TREE_ACTIONS: TreeActions = {
  folderMenu,
  documentMenu,
  nodeMenu,
  openRename,
  editsOf,
};

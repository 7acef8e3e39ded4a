import { useQuery } from "@tanstack/react-query";
import { CatchBoundary, type ErrorComponentProps } from "@tanstack/react-router";
import { Bug } from "lucide-react";
import { type ReactNode, useInsertionEffect, useLayoutEffect } from "react";
import { MatchingAnnotations, NotesPanel } from "../annotations/AnnotationList";
import { AnnotationTools } from "../annotations/AnnotationTools";
import { useSession } from "../api/client";
import { useLibraryPolling, versionQuery } from "../api/polling";
import { getCanWrite, statusQuery } from "../api/queries";
import { AskPanel } from "../ask/AskPanel";
import { askAbout } from "../ask/chat";
import { EvidencePage } from "../ask/EvidencePage";
import { HistoryPanel } from "../editing/EditHistory";
import { openCite } from "../library/Cite";
import { Sidebar } from "../library/Sidebar";
import { showInTree } from "../library/tree/store";
import { SearchPanel } from "../search/SearchPanel";
import { FileDropOverlay } from "../sources/FileDropOverlay";
import { Button } from "../ui/Button";
import { DialogHost } from "../ui/dialog";
import { loadDrafts } from "../ui/drafts";
import { MenuHost } from "../ui/menu";
import { type UrlState, useUrlState } from "../ui/navigation";
import { useIsDark, useIsNarrow, usePreferences } from "../ui/preferences";
import { EmptyState, QueryResult } from "../ui/status";
import { Toasts } from "../ui/toasts";
import { DocumentPage } from "./DocumentPage";
import { Header } from "./Header";
import { LibraryPage } from "./LibraryPage";
import { TREE_ACTIONS } from "./menus";
import { ResizableColumn } from "./ResizableColumn";
import { SignIn } from "./SignIn";

const ViewError = ({ error }: ErrorComponentProps) => (
  <EmptyState icon={Bug} title="This view failed. Your library is unharmed.">
    <p>{error instanceof Error ? error.message : String(error)}</p>
    <Button onClick={() => location.reload()}>Reload</Button>
  </EmptyState>
);

/** Keeps an error in one view from blanking the whole page. */
const ErrorBoundary = ({ children }: { children: ReactNode }) => (
  <CatchBoundary getResetKey={() => null} errorComponent={ViewError}>
    {children}
  </CatchBoundary>
);

/** Shows why a provider is delaying an answer, a search or an import. */
function ProviderWaits() {
  const waits = useQuery(statusQuery).data?.waits;
  if (!waits?.length) return null;
  return (
    // The countdown changes every second, and the timer role keeps a screen reader from repeating it.
    <p role="timer" className="bg-warn-soft px-4 py-1.5 text-center text-warn">
      {waits.join(" ")}
    </p>
  );
}

function pageFor({ doc, view }: UrlState) {
  if (doc) return <DocumentPage docId={doc} />;
  return view === "evidence" ? <EvidencePage /> : <LibraryPage />;
}

function panelFor({ panel, doc }: UrlState) {
  if (panel === "search")
    return <SearchPanel onShowInTree={showInTree} Highlights={MatchingAnnotations} />;
  if (panel === "ask") return <AskPanel />;
  if (panel === "notes" && doc && getCanWrite()) return <NotesPanel docId={doc} />;
  return panel === "history" && doc ? <HistoryPanel docId={doc} /> : null;
}

function Workspace({ userId, error }: { userId: string; error: Error | null }) {
  useLayoutEffect(() => loadDrafts(userId), [userId]);
  const url = useUrlState();
  const isNarrow = useIsNarrow();
  const prefersTree = usePreferences((state) => state.tree);
  const showsTree = isNarrow ? url.panel === "tree" : prefersTree;
  const panel = panelFor(url);
  return (
    <div className="relative flex h-dvh flex-col overflow-hidden">
      <Header showsTree={showsTree} />
      {error && (
        <p role="alert" className="bg-danger-soft px-4 py-1.5 text-center text-danger">
          {error.message}
        </p>
      )}
      <ProviderWaits />
      <div className="relative flex min-h-0 flex-1">
        {showsTree && (
          <ResizableColumn side="left">
            <ErrorBoundary>
              <Sidebar actions={TREE_ACTIONS} />
            </ErrorBoundary>
          </ResizableColumn>
        )}
        <main
          inert={isNarrow && (showsTree || !!panel)}
          className="@container flex min-w-0 flex-1 flex-col"
        >
          <ErrorBoundary key={url.doc}>{pageFor(url)}</ErrorBoundary>
        </main>
        {panel && (
          <ResizableColumn side="right">
            <ErrorBoundary key={url.panel}>{panel}</ErrorBoundary>
          </ResizableColumn>
        )}
      </div>
      <AnnotationTools
        onCite={(selection) => openCite(selection.docId, selection)}
        key={url.doc}
        onAsk={askAbout}
      />
      <FileDropOverlay />
      <DialogHost />
      <MenuHost />
      <Toasts />
    </div>
  );
}

/**
 * Nothing is shown until it is known who the user is, and whether they may edit. Nor is anything
 * fetched before the library's version, since a change in between would go unnoticed.
 */
function Session() {
  const status = useLibraryPolling();
  const version = useQuery(versionQuery);
  return (
    <QueryResult query={status}>
      {({ user_id }) => (
        <QueryResult query={version}>
          {() => <Workspace userId={user_id} error={status.error} />}
        </QueryResult>
      )}
    </QueryResult>
  );
}

export function App() {
  const isDark = useIsDark();
  // This runs before any layout effect, because an EPUB's frame copies the theme's colours in one.
  useInsertionEffect(() => {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
  }, [isDark]);
  return useSession().signedOut ? <SignIn /> : <Session />;
}

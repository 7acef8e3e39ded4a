/** Lists every unsaved edit, so that a draft can be found even if its passage is gone. */

import { useMutation } from "@tanstack/react-query";
import { CircleCheck, PencilLine } from "lucide-react";
import { useDocuments } from "../api/documents";
import { type Doc, idOf, isPassage } from "../api/types";
import { Button } from "../ui/Button";
import { closeDialog, Dialog, openDialog } from "../ui/dialog";
import { type Draft, useDrafts } from "../ui/drafts";
import { confirmDiscard } from "../ui/form";
import { pluralize } from "../ui/format";
import { navigate, toDocument } from "../ui/navigation";
import { EmptyState, ErrorNotice, Loading } from "../ui/status";
import { DRAFT_KINDS, openEditor, parseDraftKey } from "./draftKeys";
import {
  openAddNote,
  openCorrectPassage,
  openEditSummary,
  openRename,
  openStartSection,
} from "./nodeMenu";
import { fetchNode } from "./saveDraft";

type ListedDraft = NonNullable<ReturnType<typeof parseDraftKey>> & { draft: Draft };

const useListedDrafts = () =>
  [...useDrafts().drafts].flatMap<ListedDraft>(([key, draft]) => {
    const parsed = parseDraftKey(key);
    return parsed ? { ...parsed, draft } : [];
  });

async function resume({ key, docId, kind, target }: ListedDraft, doc: Doc) {
  function show(page: number | null, at?: string) {
    closeDialog();
    openEditor(key);
    navigate(toDocument(docId, page, { at, tab: "text", edit: "1" }));
  }
  if (kind === "page") return show(Number(target));
  if (kind === "note") return openAddNote(docId, target);
  if (target === docId) return openRename(docId, docId, doc.title);
  const node = await fetchNode(target);
  if (!isPassage(node)) {
    return kind === "title"
      ? openRename(docId, target, node.title)
      : openEditSummary(docId, target, node);
  }
  if (kind === "section") return openStartSection(docId, target);
  return idOf(node) === target ? show(node.page_num, target) : openCorrectPassage(target, node);
}

function DraftRow({ listed, doc }: { listed: ListedDraft; doc?: Doc }) {
  const { key, kind, target, draft } = listed;
  const { mutate, error } = useMutation({ mutationFn: async (action: () => unknown) => action() });
  const text = Object.values(draft)
    .map((field) => field.text)
    .join("\n");
  return (
    <li className="space-y-2 py-3">
      <p className="caption truncate">
        {DRAFT_KINDS[kind]} {kind === "page" && target} · {doc?.title ?? "A deleted document"}
      </p>
      <p
        dir="auto"
        tabIndex={0}
        className="max-h-40 overflow-y-auto font-serif text-[15px]/relaxed whitespace-pre-wrap wrap-anywhere"
      >
        {text}
      </p>
      <ErrorNotice error={error} />
      <div className="flex gap-2">
        {doc && <Button onClick={() => mutate(() => resume(listed, doc))}>Continue</Button>}
        <Button variant="quiet" onClick={() => mutate(() => confirmDiscard(key))}>
          Discard
        </Button>
      </div>
    </li>
  );
}

function DraftsDialog() {
  const all = useListedDrafts();
  const find = useDocuments(all.map((listed) => listed.docId));
  return (
    <Dialog title="Unsaved drafts" wide>
      {!find ? (
        <Loading />
      ) : all.length ? (
        <ul className="divide-y px-5 pb-2">
          {all.map((listed) => (
            <DraftRow key={listed.key} listed={listed} doc={find?.(listed.docId)} />
          ))}
        </ul>
      ) : (
        <EmptyState icon={CircleCheck} title="No drafts are left" />
      )}
    </Dialog>
  );
}

export function DraftsButton() {
  const { length } = useListedDrafts();
  if (!length) return null;
  return (
    <Button variant="quiet" icon={PencilLine} onClick={() => openDialog(<DraftsDialog />)}>
      <span className="font-medium max-sm:sr-only">{pluralize(length, "draft")}</span>
    </Button>
  );
}

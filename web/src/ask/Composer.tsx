import { useQuery } from "@tanstack/react-query";
import { ArrowUp, Square, X } from "lucide-react";
import type { SyntheticEvent } from "react";
import { useDocuments } from "../api/documents";
import { checkedSourcesQuery } from "../api/queries";
import { IconButton } from "../ui/Button";
import { changeDraft, discardDraft, getDraft, useDraft } from "../ui/drafts";
import { pluralize } from "../ui/format";
import { navigate, useUrlState } from "../ui/navigation";
import { getIsNarrow } from "../ui/preferences";
import { ask, QUESTION_BOX_ID, useLiveTurn, useQuotedSelection } from "./chat";

const DRAFT_KEY = "ask";

// The server saves a question only with its answer, so an unanswered one goes back into the box.
addEventListener("pagehide", () => {
  const question = useLiveTurn.getState().turn?.question;
  if (question && !getDraft(DRAFT_KEY)) changeDraft(DRAFT_KEY, "question", question);
});

/** The chosen document stays chosen when a citation opens another. */
function SourceSelect() {
  const { doc, about = "" } = useUrlState();
  const checked = useQuery(checkedSourcesQuery).data;
  const find = useDocuments([doc, about]);
  const titleOf = (id: string) => (find ? find(id)?.title : "…");
  function choose(docId: string) {
    useQuotedSelection.setState("");
    navigate({ about: docId }, { replace: true });
  }
  return (
    <select
      aria-label="Ask about"
      value={about}
      onChange={(event) => choose(event.target.value)}
      className="field field-sizing-content w-auto truncate border-none text-xs text-muted"
    >
      <option value="">
        {checked ? pluralize(checked.length, "checked source") : "Whole library"}
      </option>
      {[...new Set([about, doc])].map(
        (id) =>
          id && (
            <option key={id} value={id}>
              {id === doc ? "This document" : "Document"}: {titleOf(id) ?? "not in the library"}
            </option>
          ),
      )}
    </select>
  );
}

export function Composer() {
  const typed = useDraft(DRAFT_KEY)?.question?.text ?? "";
  const { turn } = useLiveTurn();
  const selection = useQuotedSelection();
  const isBusy = turn && !turn.error;
  function send(event: SyntheticEvent) {
    event.preventDefault();
    if (isBusy || !typed.trim()) return;
    ask(typed.trim(), selection || undefined);
    useQuotedSelection.setState("");
    discardDraft(DRAFT_KEY);
  }
  return (
    <form
      onSubmit={send}
      className="card m-3 mt-0 border-outline/70 has-[textarea:focus]:border-accent"
    >
      {selection && (
        <div className="flex items-start gap-1 border-b py-1 pr-1.5 pl-3">
          <p dir="auto" className="my-1 line-clamp-3 flex-1 font-serif text-muted wrap-anywhere">
            “{selection}”
          </p>
          <IconButton
            label="Leave out the selection"
            icon={X}
            onClick={() => useQuotedSelection.setState("")}
          />
        </div>
      )}
      <textarea
        id={QUESTION_BOX_ID}
        aria-label="Your question"
        placeholder={selection ? "Ask about the selection" : "Ask a question"}
        autoFocus={!getIsNarrow()}
        dir="auto"
        rows={2}
        value={typed}
        onChange={(event) => changeDraft(DRAFT_KEY, "question", event.target.value)}
        onKeyDown={(event) =>
          event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing && send(event)
        }
        className="block field-sizing-content max-h-40 w-full resize-none px-3 pt-2.5 outline-none pointer-coarse:text-base"
      />
      <div className="flex items-center justify-between gap-2 p-1.5 pl-0.5">
        <SourceSelect />
        {isBusy ? (
          <IconButton key="stop" label="Stop" icon={Square} onClick={turn.stop} />
        ) : (
          <IconButton
            label="Send"
            icon={ArrowUp}
            variant="primary"
            type="submit"
            className="w-8"
            disabled={!typed.trim()}
          />
        )}
      </div>
    </form>
  );
}

import { useQuery } from "@tanstack/react-query";
import { Download, Square } from "lucide-react";
import { type SyntheticEvent, useState } from "react";
import { fetchIds, idsQuery, useDocumentPages } from "../api/documents";
import { checkedSourcesQuery } from "../api/queries";
import { Button } from "../ui/Button";
import { changeDraft, useDraft } from "../ui/drafts";
import { FilterInput } from "../ui/FilterInput";
import { TextArea } from "../ui/form";
import { pluralize } from "../ui/format";
import { useSettled } from "../ui/hooks";
import { PagedList } from "../ui/lists";
import { ErrorNotice, Meter, QueryResult } from "../ui/status";
import { withErrorToast } from "../ui/toasts";
import { EvidenceGrid } from "./EvidenceGrid";
import { buildTable, countCells, downloadCsv, type Table, useEvidence } from "./evidence";

const DRAFT_KEY = "evidence";
const DEBOUNCE_MS = 200;

function DocumentPicker({ allIds, chosen }: { allIds: string[]; chosen: Set<string> }) {
  const [filter, setFilter] = useState("");
  const { query, onMore } = useDocumentPages({ contains: useSettled(filter.trim(), DEBOUNCE_MS) });
  const chooseShown = (isChosen: boolean) =>
    filter.trim()
      ? withErrorToast(async () => choose(await fetchIds({ contains: filter.trim() }), isChosen))
      : choose(allIds, isChosen);
  function choose(ids: string[], isChosen: boolean) {
    const next = new Set(useEvidence.getState().chosen ?? chosen);
    for (const id of ids) next[isChosen ? "add" : "delete"](id);
    useEvidence.setState({ chosen: [...next] });
  }
  return (
    <fieldset className="min-w-0 space-y-1">
      <legend className="font-medium">Documents</legend>
      <div className="card border-outline/70">
        <div className="flex items-center border-b pr-1">
          <FilterInput
            label="Filter the documents"
            value={filter}
            onChange={setFilter}
            className="border-none"
          />
          <Button variant="quiet" onClick={() => chooseShown(true)}>
            All
          </Button>
          <Button variant="quiet" onClick={() => chooseShown(false)}>
            None
          </Button>
        </div>
        <div className="h-29 overflow-y-auto px-2.5">
          <ErrorNotice error={query.error} />
          <PagedList
            label="Documents"
            items={query.data?.items ?? []}
            total={query.data?.total}
            onMore={onMore}
            row={(doc) => (
              <li key={doc.id} className="border-none">
                <label title={doc.library_path} className="flex items-center gap-2.5 py-1">
                  <input
                    type="checkbox"
                    className="size-4 shrink-0"
                    checked={chosen.has(doc.id)}
                    onChange={(event) => choose([doc.id], event.target.checked)}
                  />
                  <bdi className="truncate">{doc.title}</bdi>
                </label>
              </li>
            )}
          />
        </div>
      </div>
    </fieldset>
  );
}

function EvidenceForm({ allIds }: { allIds: string[] }) {
  const typed = useDraft(DRAFT_KEY)?.questions?.text ?? "";
  const checked = useQuery(checkedSourcesQuery).data;
  const { chosen, stop } = useEvidence();
  const wanted = new Set(chosen ?? checked ?? allIds);
  const docIds = allIds.filter((id) => wanted.has(id));
  const questions = [...new Set(typed.split("\n").map((line) => line.trim()))].filter(Boolean);
  function onSubmit(event: SyntheticEvent) {
    event.preventDefault();
    buildTable(questions, docIds);
  }
  return (
    <form onSubmit={onSubmit} className="grid max-w-4xl gap-4 @xl:grid-cols-2">
      <TextArea
        label="Questions, one on each line"
        placeholder={"Who may approve a change?\nHow long are records kept?"}
        rows={7}
        value={typed}
        onChange={(event) => changeDraft(DRAFT_KEY, "questions", event.target.value)}
      />
      <DocumentPicker allIds={allIds} chosen={wanted} />
      <div className="col-span-full flex flex-wrap items-center gap-3">
        <Button
          variant="primary"
          type="submit"
          disabled={!questions.length || !docIds.length || !!stop}
        >
          Build the table
        </Button>
        <p className="caption">
          {pluralize(questions.length, "question")} for {pluralize(docIds.length, "document")}
        </p>
      </div>
    </form>
  );
}

function Progress({ table, stop }: { table: Table; stop?: () => void }) {
  const { done, total } = countCells(table);
  const answered = table.rows.flatMap((row) => row.cells).filter((cell) => cell.answer).length;
  const cells = pluralize(total, "cell");
  return (
    <div className="flex items-center gap-3">
      <p role="status" className="caption mr-auto">
        {done < total
          ? `${stop ? "" : "Stopped after "}${done} of ${cells}`
          : `${answered} of ${cells} answered`}
      </p>
      {stop && <Meter fraction={done / total} className="w-24" />}
      {stop ? (
        <Button icon={Square} onClick={stop}>
          Stop
        </Button>
      ) : (
        <Button icon={Download} onClick={() => withErrorToast(() => downloadCsv(table))}>
          Save as CSV
        </Button>
      )}
    </div>
  );
}

export function EvidencePage() {
  const allIds = useQuery(idsQuery({}));
  const { table, error, stop } = useEvidence();
  return (
    <div className="relative space-y-4 overflow-y-auto px-5 py-6 [scrollbar-gutter:stable] lg:px-8">
      <div>
        <h1 className="font-serif text-2xl font-semibold">Evidence table</h1>
        <p className="text-muted">Each question is answered from each document alone.</p>
      </div>
      <QueryResult query={allIds}>{(ids) => <EvidenceForm allIds={ids} />}</QueryResult>
      <ErrorNotice error={error ?? null} />
      {table && <Progress table={table} stop={stop} />}
      {table && <EvidenceGrid table={table} isBuilding={!!stop} />}
    </div>
  );
}

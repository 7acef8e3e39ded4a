/** The library as a table or a grid of covers. The server filters, sorts and pages it. */

import { useQuery } from "@tanstack/react-query";
import {
  BookmarkPlus,
  ChevronLeft,
  ChevronRight,
  LayoutGrid,
  Rows3,
  SearchX,
  SlidersHorizontal,
} from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { fetchIds, listQuery } from "../../api/documents";
import { useCanWrite } from "../../api/queries";
import { Button, IconButton } from "../../ui/Button";
import { FilterInput } from "../../ui/FilterInput";
import { Input, openForm } from "../../ui/form";
import { navigate, useUrlState } from "../../ui/navigation";
import { usePreferences } from "../../ui/preferences";
import { EmptyState, QueryResult } from "../../ui/status";
import { CoverGrid } from "./CoverGrid";
import { DocumentTable } from "./DocumentTable";
import { Facets, saveSearch } from "./Facets";
import { setFilter } from "./filters";
import type { ListProps } from "./parts";
import { PAGE_SIZE } from "./queries";
import { SelectionBar } from "./SelectionBar";
import { select, useSelected } from "./selection";

const DEBOUNCE_MS = 200;
const SORTS = {
  "-added": "Last added",
  added: "First added",
  title: "Title",
  "-title": "Title, from Z",
  author: "Author",
  "-author": "Author, from Z",
  "-year": "Newest",
  year: "Oldest",
  type: "Type",
  "-type": "Type, from Z",
};

const openSaveSearch = (query: string) =>
  openForm({
    title: "Save this search",
    submit: "Save",
    fields: <Input label="Name" name="name" required hint={query} />,
    onSubmit: (value) => saveSearch({ name: value("name"), query }),
  });

function FilterBox({ filter }: { filter: string }) {
  const [text, setText] = useState(filter);
  const sent = useRef(filter);
  useEffect(() => {
    if (filter !== sent.current) setText(filter);
    sent.current = filter;
  }, [filter]);
  useEffect(() => {
    if (text === sent.current) return;
    const timer = setTimeout(() => {
      sent.current = text;
      setFilter(text, { replace: true });
    }, DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <FilterInput
      label="Filter the documents"
      placeholder="Filter by title, author:, year: or tag:"
      value={text}
      onChange={setText}
    />
  );
}

function Pager({ offset, total, onTurn }: { offset: number; total: number; onTurn: () => void }) {
  function turn(to: number) {
    navigate({ offset: to > 0 ? String(to) : undefined });
    onTurn();
  }
  const last = Math.min(total, offset + PAGE_SIZE);
  return (
    <div className="flex h-10 items-center justify-end gap-1 border-t">
      <p aria-live="polite" className="caption px-2 tabular-nums">
        {(offset + 1).toLocaleString()}–{last.toLocaleString()} of {total.toLocaleString()}
      </p>
      {total > PAGE_SIZE && (
        <>
          <IconButton
            label="Previous page"
            icon={ChevronLeft}
            disabled={!offset}
            onClick={() => turn(offset - PAGE_SIZE)}
          />
          <IconButton
            label="Next page"
            icon={ChevronRight}
            disabled={last === total}
            onClick={() => turn(offset + PAGE_SIZE)}
          />
        </>
      )}
    </div>
  );
}

/** An action must not reach a document that has left the list, so those leave the selection. */
function useListedSelection(filter: string, total: number | undefined) {
  useEffect(() => () => select([]), [filter]);
  useEffect(() => {
    if (!useSelected.getState().ids.size) return;
    fetchIds({ query: filter }).then(
      (ids) => select(ids.filter((id) => useSelected.getState().ids.has(id))),
      () => select([]),
    );
  }, [filter, total]);
}

type Props = Pick<ListProps, "menu"> & { onAsk: (ids: string[]) => unknown };

export function LibraryView({ menu, onAsk }: Props) {
  const url = useUrlState();
  const filter = url.filter ?? "";
  const sort = url.sort && url.sort in SORTS ? url.sort : "-added";
  const offset = Math.max(0, Number.parseInt(url.offset ?? "", 10) || 0);
  const list = useQuery(listQuery({ query: filter, sort, offset, limit: PAGE_SIZE }));
  const total = list.data?.total;
  const isGrid = usePreferences((state) => state.covers);
  const hasSelection = useSelected((state) => state.ids.size > 0);
  const [showsFacets, setShowsFacets] = useState(false);
  const canWrite = useCanWrite();
  const top = useRef<HTMLDivElement>(null);
  useListedSelection(filter, total);
  const isPastEnd = !list.isPlaceholderData && offset > 0 && total !== undefined && offset >= total;
  useEffect(() => {
    if (isPastEnd) navigate({ offset: undefined }, { replace: true });
  }, [isPastEnd]);

  return (
    <div
      ref={top}
      className="grid scroll-mt-3 gap-x-5 gap-y-2 @3xl:grid-cols-[12rem_1fr] @3xl:grid-rows-[auto_1fr]"
    >
      <div className="flex flex-wrap items-center gap-1 @3xl:col-start-2">
        <div className="min-w-40 flex-1">
          <FilterBox filter={filter} />
        </div>
        {canWrite && (
          <IconButton
            label="Save this search"
            icon={BookmarkPlus}
            disabled={!filter.trim()}
            onClick={() => openSaveSearch(filter)}
          />
        )}
        <IconButton
          label="Folders and filters"
          icon={SlidersHorizontal}
          aria-expanded={showsFacets}
          onClick={() => setShowsFacets(!showsFacets)}
          className="@3xl:hidden"
        />
        {isGrid && (
          <select
            aria-label="Sort by"
            value={sort}
            onChange={(event) => navigate({ sort: event.target.value, offset: undefined })}
            className="field w-auto"
          >
            {Object.entries(SORTS).map(([value, name]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </select>
        )}
        <IconButton
          label={isGrid ? "Show as a table" : "Show covers"}
          icon={isGrid ? Rows3 : LayoutGrid}
          onClick={() => usePreferences.setState({ covers: !isGrid })}
        />
      </div>
      <div
        className={`-ml-2 min-w-0 @3xl:col-start-1 @3xl:row-span-2 @3xl:row-start-1 ${showsFacets ? "" : "@max-3xl:hidden"}`}
      >
        <Facets filter={filter} />
      </div>
      <div aria-busy={list.isPlaceholderData} className="@container min-w-0 @3xl:col-start-2">
        <QueryResult query={list}>
          {({ documents, total }) =>
            documents.length ? (
              <>
                {isGrid ? (
                  <CoverGrid {...{ documents, menu }} />
                ) : (
                  <DocumentTable {...{ documents, menu, sort }} />
                )}
                <Pager {...{ offset, total }} onTurn={() => top.current?.scrollIntoView()} />
                {hasSelection && <SelectionBar {...{ total, onAsk }} />}
              </>
            ) : (
              <EmptyState icon={SearchX} title="No document matches">
                <p>This filters by title, author and tag. Search, above, looks in the text.</p>
                <Button onClick={() => setFilter("")}>Show all documents</Button>
              </EmptyState>
            )
          }
        </QueryResult>
      </div>
    </div>
  );
}

import { useQuery } from "@tanstack/react-query";
import { ChevronsDownUp, FolderOpen, X } from "lucide-react";
import { useMemo } from "react";
import { checkedQuery } from "../api/queries";
import { Button, IconButton } from "../ui/Button";
import { FilterInput } from "../ui/FilterInput";
import { pluralize } from "../ui/format";
import { EmptyState, QueryResult } from "../ui/status";
import { withErrorToast } from "../ui/toasts";
import { setCheckedSources, type TreeActions } from "./tree/commands";
import { folderPageQuery } from "./tree/pages";
import { setFilter, useTree } from "./tree/store";
import { Tree } from "./tree/Tree";

function Filter() {
  const text = useTree((state) => state.filter);
  return (
    <div className="flex h-11 shrink-0 items-center px-1.5">
      <FilterInput
        label="Filter the tree"
        value={text}
        onChange={setFilter}
        className="border-transparent bg-transparent hover:bg-fg/5 focus:bg-surface"
      />
      {text ? (
        <IconButton label="Clear the filter" icon={X} onClick={() => setFilter("")} />
      ) : (
        <IconButton
          label="Collapse all"
          icon={ChevronsDownUp}
          onClick={() => useTree.setState({ expanded: new Map() })}
        />
      )}
    </div>
  );
}

export function Sidebar({ actions }: { actions: TreeActions }) {
  const top = useQuery(folderPageQuery("", 0));
  const active = useQuery(checkedQuery).data;
  const checked = useMemo(
    () => ({
      ids: new Set(active?.doc_ids),
      folders: new Map(Object.entries(active?.folders ?? {})),
    }),
    [active],
  );

  return (
    <nav aria-label="Documents" className="flex h-full flex-col bg-panel">
      <Filter />
      <QueryResult query={top}>
        {({ total }) =>
          total ? (
            <Tree checked={checked} actions={actions} />
          ) : (
            <EmptyState icon={FolderOpen} title="No documents yet">
              What you add appears here as a tree.
            </EmptyState>
          )
        }
      </QueryResult>
      {active?.limited && (
        <div className="flex h-11 shrink-0 items-center justify-between border-t pr-1.5 pl-4">
          <p className="caption">
            {checked.ids.size
              ? `Searching only ${pluralize(checked.ids.size, "checked source")}`
              : "No checked source is left"}
          </p>
          <Button variant="quiet" onClick={() => withErrorToast(() => setCheckedSources([]))}>
            Uncheck all
          </Button>
        </div>
      )}
    </nav>
  );
}

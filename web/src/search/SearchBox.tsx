import { Search, X } from "lucide-react";
import { type FormEvent, useEffect, useState } from "react";
import { cache } from "../api/cache";
import { go, place } from "../app/navigation";
import { useKeys } from "../app/useKeys";
import { IconButton } from "../ui/Button";
import { focusSearch, SEARCH_BOX_ID } from "./scope";

export function SearchBox() {
  const { q = "", panel } = place.useValue();
  const [typed, setTyped] = useState(q);
  useEffect(() => setTyped(q), [q]);
  useKeys({ "/": focusSearch, "Mod+k": focusSearch });

  function onSubmit(event: FormEvent) {
    event.preventDefault();
    // The library may have changed, so the same words are searched for afresh.
    cache.invalidateQueries({ queryKey: ["search", typed.trim()] });
    go({ q: typed.trim(), panel: "search" });
  }
  function clear() {
    setTyped("");
    go({
      q: undefined,
      terms: undefined,
      scope: undefined,
      panel: panel === "search" ? undefined : panel,
    });
    focusSearch();
  }
  return (
    <form role="search" onSubmit={onSubmit} className="relative flex w-full max-w-xl items-center">
      <Search aria-hidden className="pointer-events-none absolute left-2.5 text-soft" />
      <input
        id={SEARCH_BOX_ID}
        type="search"
        aria-label="Search the library"
        placeholder="Search"
        autoComplete="off"
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
        onClick={() => q && panel !== "search" && go({ panel: "search" })}
        onKeyDown={(event) => event.key === "Escape" && clear()}
        className="field rounded-lg border-line px-8.5 [&::-webkit-search-cancel-button]:hidden"
      />
      {typed || q ? (
        <IconButton
          label="Clear the search"
          icon={X}
          onClick={clear}
          className="absolute right-0"
        />
      ) : (
        <kbd
          aria-hidden
          className="caption absolute right-2 rounded border px-1.5 font-sans max-lg:hidden"
        >
          /
        </kbd>
      )}
    </form>
  );
}

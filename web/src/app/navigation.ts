import { createStore, mediaStore } from "../ui/store";
import { type Place, parsePlace, placeAddress, UNMARKED } from "./place";

/** On a narrow screen the tree and the panels cover the reader instead of standing beside it. */
export const narrow = mediaStore("(width < 64rem)");

export const place = createStore(parsePlace(location.search));
addEventListener("popstate", () => place.set(parsePlace(location.search)));

/** Counts jumps, so that going to the place already shown still scrolls back to it. */
export const jumps = createStore(0);

export const addressOf = (change: Place) => placeAddress({ ...place.get(), ...change });

export function go(change: Place, { replace = false } = {}) {
  const address = addressOf(change);
  if (address !== placeAddress(place.get())) {
    history[replace ? "replaceState" : "pushState"](null, "", address);
    place.set(parsePlace(location.search));
  }
  if (change.at || change.anchor) jumps.update((n) => n + 1);
}

export const uncovered = (): Place => (narrow.get() ? { panel: undefined } : {});

/** The change of place that shows a document, or a spot in it. */
export function toDocument(doc: string, page?: number | null, marks: Place = {}): Place {
  const { tab, edit, doc: open } = place.get();
  const reads = tab === "text" || tab === "both";
  return {
    ...UNMARKED,
    ...uncovered(),
    doc,
    page: page ? String(page) : undefined,
    tab: reads ? tab : undefined,
    edit: doc === open ? edit : undefined,
    view: undefined,
    ...marks,
  };
}

export const toLibrary = (view?: string): Place => ({
  ...toDocument(""),
  tab: undefined,
  view,
});

export const togglePanel = (name: string) =>
  go({ panel: place.get().panel === name ? undefined : name });

import { useSyncExternalStore } from "react";

/** A value outside React that components can subscribe to. */
export function createStore<T>(initial: T) {
  let value = initial;
  const listeners = new Set<() => void>();
  const get = () => value;
  const set = (next: T) => {
    value = next;
    for (const listener of listeners) listener();
  };
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  return {
    get,
    set,
    subscribe,
    update: (change: (current: T) => T) => set(change(value)),
    useValue: () => useSyncExternalStore(subscribe, get),
    useIs: (wanted: T) => useSyncExternalStore(subscribe, () => value === wanted),
  };
}

/** A store that this browser remembers, where it allows storage. */
export function createPreference<T>(name: string, fallback: T) {
  const key = `treeshelf.${name}`;
  const store = createStore(fallback);
  try {
    store.set(JSON.parse(localStorage.getItem(key) ?? "null") ?? fallback);
    store.subscribe(() => localStorage.setItem(key, JSON.stringify(store.get())));
  } catch {
    // Storage is blocked, so the choice lasts until the page is closed.
  }
  return store;
}

export function mediaStore(query: string) {
  const media = matchMedia(query);
  const store = createStore(media.matches);
  media.addEventListener("change", () => store.set(media.matches));
  return store;
}

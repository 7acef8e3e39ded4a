import { QueryClient } from "@tanstack/react-query";

export const cache = new QueryClient({
  // The server is usually on this machine, where "offline" means nothing.
  defaultOptions: {
    queries: { retry: false, staleTime: 60_000, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** Reads again what is shown of the library as a whole: its list, figures, sources and trash. */
export const refreshLibrary = () => cache.invalidateQueries({ queryKey: ["library"] });

export const refreshDocument = (docId: string) =>
  cache.invalidateQueries({ queryKey: ["document", docId] });

import { useCallback, useLayoutEffect, useRef } from "react";

/** A handler that keeps its identity, so that passing it on does not redraw a memoised child. */
export function useSteady<Args extends unknown[], Result>(handler: (...args: Args) => Result) {
  const latest = useRef(handler);
  useLayoutEffect(() => {
    latest.current = handler;
  });
  return useCallback((...args: Args) => latest.current(...args), []);
}

import { useEffect, useRef } from "react";

const OWN_KEYS = "input, textarea, select, audio, dialog, [role=menu]";

/** Shortcuts such as "/" or "Mod+z". They rest while something else takes the keys. */
export function useKeys(shortcuts: Record<string, () => unknown>) {
  const latest = useRef(shortcuts);
  useEffect(() => {
    latest.current = shortcuts;
  });
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      if (event.defaultPrevented || event.altKey) return;
      if (event.target instanceof Element && event.target.closest(OWN_KEYS)) return;
      const mod = event.metaKey || event.ctrlKey;
      const shift = event.shiftKey && (mod || event.key.length > 1) ? "Shift+" : "";
      const run =
        latest.current[mod ? `Mod+${shift}${event.key.toLowerCase()}` : shift + event.key];
      if (!run) return;
      event.preventDefault();
      run();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}

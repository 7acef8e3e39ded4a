import { X } from "lucide-react";
import { useEffect, useState } from "react";
import { createStore } from "./store";

type Toast = { id: number; text: string; failed?: boolean; undo?: () => void };

const SHOWN_MS = 8_000;
const MOST_SHOWN = 3;
const toasts = createStore<Toast[]>([]);
let count = 0;

export function toast(text: string, more: Pick<Toast, "failed" | "undo"> = {}) {
  toasts.update((shown) => [...shown, { id: ++count, text, ...more }].slice(-MOST_SHOWN));
}

/** Runs an action that has no place of its own to report a failure in. */
export async function attempt(action: () => unknown) {
  try {
    await action();
  } catch (error) {
    toast((error as Error).message, { failed: true });
  }
}

export const copy = (text: string) =>
  attempt(async () => {
    if (!navigator.clipboard) throw new Error("The browser allows copying only over HTTPS.");
    await navigator.clipboard.writeText(text);
    toast("Copied");
  });

const dismiss = (id: number) => toasts.update((shown) => shown.filter((each) => each.id !== id));

function ToastCard({ id, text, failed, undo }: Toast) {
  const [held, setHeld] = useState(false);
  useEffect(() => {
    if (held) return;
    const timer = setTimeout(() => dismiss(id), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [id, held]);
  return (
    <div
      role="status"
      onPointerEnter={() => setHeld(true)}
      onPointerLeave={() => setHeld(false)}
      onFocus={() => setHeld(true)}
      onBlur={() => setHeld(false)}
      className={`pointer-events-auto flex max-w-lg items-center gap-1 rounded-lg py-1 pr-1 pl-3.5 text-paper shadow-lg [&_button]:outline-paper ${failed ? "bg-danger" : "bg-ink"}`}
    >
      <span className="py-1 wrap-anywhere">{text}</span>
      {undo && (
        <button
          type="button"
          className="control ml-2 px-2 font-semibold hover:bg-paper/15"
          onClick={() => {
            dismiss(id);
            attempt(undo);
          }}
        >
          Undo
        </button>
      )}
      <button
        type="button"
        aria-label="Dismiss"
        className="control px-2 hover:bg-paper/15"
        onClick={() => dismiss(id)}
      >
        <X aria-hidden />
      </button>
    </div>
  );
}

export function Toasts() {
  return (
    <section
      aria-label="Notifications"
      aria-live="polite"
      className="pointer-events-none fixed inset-x-3 bottom-14 z-40 flex flex-col items-center gap-2"
    >
      {toasts.useValue().map((each) => (
        <ToastCard key={each.id} {...each} />
      ))}
    </section>
  );
}

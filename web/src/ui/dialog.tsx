import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { IconButton } from "./Button";
import { createStore } from "./store";

const shown = createStore<ReactNode>(null);

export const openDialog = (dialog: ReactNode) => shown.set(dialog);
export const closeDialog = () => shown.set(null);
export const DialogHost = () => shown.useValue();

export function Dialog(props: { title: string; wide?: boolean; children: ReactNode }) {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = ref.current as HTMLDialogElement;
    dialog.showModal();
    dialog.querySelector<HTMLElement>("[aria-selected=true], .field, [type=submit]")?.focus();
    return () => dialog.close(); // which gives the focus back
  }, []);
  return (
    <dialog
      ref={ref}
      aria-labelledby={titleId}
      onCancel={closeDialog}
      className={`mx-auto mt-[8dvh] max-h-[86dvh] w-[calc(100%-1.5rem)] rounded-xl border bg-paper text-ink shadow-2xl backdrop:bg-[#0006] ${props.wide ? "max-w-2xl" : "max-w-md"}`}
    >
      <div className="flex items-center justify-between gap-2 pt-3 pr-3 pl-5">
        <h2 id={titleId} className="truncate text-base font-semibold">
          {props.title}
        </h2>
        <IconButton label="Close" icon={X} onClick={closeDialog} />
      </div>
      {props.children}
    </dialog>
  );
}

import { useMutation } from "@tanstack/react-query";
import { Scissors } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { codePointOffset } from "../text/spans";
import { Button } from "../ui/Button";
import { Failure, Notice } from "../ui/states";
import { drafting, drafts } from "./drafting";

type Props = {
  id: string;
  label: string;
  text: string;
  oneLine?: boolean;
  onSave: (text: string) => Promise<unknown>;
  onSplit?: (codePoints: number) => Promise<unknown>;
};

/** A text box in place of a heading, a passage or a page. */
export function Draft({ id, label, text, oneLine, onSave, onSplit }: Props) {
  const [base] = useState(text);
  const [draft, setDraft] = useState(drafts.get(id) ?? text);
  const box = useRef<HTMLTextAreaElement>(null);
  function finish() {
    const holder = box.current?.closest<HTMLElement>("[tabindex]");
    drafts.delete(id);
    drafting.set(null);
    holder?.focus({ preventScroll: true });
  }
  const saving = useMutation({
    mutationFn: (send: () => Promise<unknown>) => send(),
    onSuccess: finish,
  });
  const save = () => (draft === text ? finish() : saving.mutate(() => onSave(draft)));

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Escape") finish();
    if (event.key === "Enter" && (oneLine || event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      if (!saving.isPending) save();
    }
  }

  return (
    <div className="my-2 space-y-2">
      <textarea
        ref={box}
        aria-label={label}
        autoFocus
        dir="auto"
        rows={oneLine ? 1 : 12}
        value={draft}
        onChange={(event) => {
          setDraft(event.target.value);
          drafts.set(id, event.target.value);
        }}
        onKeyDown={onKeyDown}
        className="field block field-sizing-content max-h-[60dvh] py-2"
      />
      {text !== base && !saving.isPending && !saving.isSuccess && (
        <Notice>
          This text was changed elsewhere while you typed. Saving replaces that change.
        </Notice>
      )}
      <Failure error={saving.error} />
      <div className="flex flex-wrap gap-2 font-sans text-sm">
        <Button look="primary" disabled={saving.isPending} onClick={save}>
          Save
        </Button>
        <Button onClick={finish}>Cancel</Button>
        {onSplit && (
          <Button
            look="quiet"
            icon={Scissors}
            className="ml-auto"
            disabled={draft !== text || saving.isPending}
            onClick={() =>
              saving.mutate(() => onSplit(codePointOffset(text, box.current?.selectionStart ?? 0)))
            }
          >
            Split at the cursor
          </Button>
        )}
      </div>
    </div>
  );
}

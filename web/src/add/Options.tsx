import { useQuery } from "@tanstack/react-query";
import { settingsQuery } from "../api/queries";
import { PassageSizeField } from "../library/PassageSizeField";
import { CheckBox } from "../ui/form";
import { createStore } from "../ui/store";

export type ImportOptions = { passage_tokens?: number; embed?: boolean; force_ocr?: boolean };

/** Sent with every way of adding. What is unset follows the library's settings. */
export const importOptions = createStore<ImportOptions>({});

const change = (some: ImportOptions) => importOptions.update((all) => ({ ...all, ...some }));

export function Options() {
  const options = importOptions.useValue();
  const settings = useQuery(settingsQuery).data;
  const embeds = options.embed ?? settings?.embed ?? true;
  const summary = [
    `${options.passage_tokens ?? settings?.passage_tokens ?? "…"} tokens a passage`,
    embeds ? "embeddings" : "no embeddings",
    options.force_ocr && "OCR forced",
  ];
  return (
    <details className="border-t bg-shelf px-5 py-3">
      <summary>
        <span className="font-medium">Options</span>
        <span className="caption ml-2">{summary.filter(Boolean).join(" · ")}</span>
      </summary>
      <div className="mt-3 grid gap-4 sm:grid-cols-3">
        <PassageSizeField
          value={options.passage_tokens ?? ""}
          placeholder={String(settings?.passage_tokens ?? "")}
          onChange={(event) => change({ passage_tokens: event.target.valueAsNumber || undefined })}
        />
        <CheckBox
          label="Embeddings"
          hint="Search by meaning too."
          checked={embeds}
          onChange={(event) => change({ embed: event.target.checked })}
        />
        <CheckBox
          label="Force OCR"
          hint="Also on pages that have text."
          checked={!!options.force_ocr}
          onChange={(event) => change({ force_ocr: event.target.checked })}
        />
      </div>
    </details>
  );
}

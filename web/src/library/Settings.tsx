import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, unwrap } from "../api/client";
import { modelsQuery, settingsQuery } from "../api/queries";
import type { Schema } from "../api/types";
import {
  CheckBox,
  Form,
  type FormValues,
  Input,
  PassageSizeField,
  Select,
  TextArea,
} from "../ui/form";
import { announceJob } from "../ui/SkippedFiles";
import { Notice, QueryResult } from "../ui/status";

type LibrarySettings = Schema<"Settings">;

const ENGINES: Record<LibrarySettings["ocr_engine"], string> = {
  auto: "Automatic",
  rapidocr: "RapidOCR",
  tesseract: "Tesseract",
  vision_llm: "The vision model",
};

/** Sends only the changed settings, because a change can make the server reimport documents. */
async function save(stored: LibrarySettings, value: FormValues) {
  const entered: LibrarySettings = {
    passage_tokens: Number(value("passage_tokens")),
    overlap: Number(value("overlap")),
    embed: !!value("embed"),
    embedding_model: value("embedding_model"),
    static_model: value("static_model"),
    rerank: !!value("rerank"),
    reranker_model: value("reranker_model"),
    ocr_engine: value("ocr_engine") as LibrarySettings["ocr_engine"],
    ocr_language: value("ocr_language") || null,
    ignore: value("ignore").split(/\r?\n/).filter(Boolean),
    sync_minutes: Number(value("sync_minutes")),
    lookup: !!value("lookup"),
  };
  const changed = Object.entries(entered).filter(
    ([name, entry]) => String(entry) !== String(stored[name as keyof LibrarySettings]),
  );
  const job = await unwrap(api.PATCH("/api/settings", { body: Object.fromEntries(changed) }));
  await announceJob(job, "Settings saved");
}

const Group = (props: { title: string; disabled: boolean; children: ReactNode }) => (
  <fieldset disabled={props.disabled} className="grid gap-4 border-b pb-5 @xl:grid-cols-2">
    <legend className="pb-3 font-semibold">{props.title}</legend>
    {props.children}
  </fieldset>
);

function Fields({ stored, disabled }: { stored: LibrarySettings; disabled: boolean }) {
  const models = useQuery(modelsQuery).data;
  return (
    <>
      <Group title="Passages" disabled={disabled}>
        <PassageSizeField
          defaultValue={stored.passage_tokens}
          hint="A change cuts the documents again. Edits are kept."
          required
        />
        <Input
          label="Overlap"
          name="overlap"
          type="number"
          step="any"
          defaultValue={stored.overlap}
          hint="The share of a passage, from 0 to 0.5, indexed from the one before."
        />
      </Group>
      <Group title="Search" disabled={disabled}>
        <CheckBox
          label="Embed passages"
          name="embed"
          defaultChecked={stored.embed}
          hint="Finds passages by meaning, not only by words."
        />
        <Input
          label="Embedding model"
          name="embedding_model"
          defaultValue={stored.embedding_model}
          required
        />
        <Input
          label="Static model"
          name="static_model"
          defaultValue={stored.static_model}
          hint="Serves until the embedding model has read a passage. Give auto, none or a name."
          required
        />
        <CheckBox
          label="Rerank results"
          name="rerank"
          defaultChecked={stored.rerank}
          hint="Better order, slower searches."
        />
        <Input
          label="Reranking model"
          name="reranker_model"
          defaultValue={stored.reranker_model}
          required
        />
      </Group>
      <Group title="OCR" disabled={disabled}>
        <Select label="Engine" name="ocr_engine" defaultValue={stored.ocr_engine}>
          {Object.entries(ENGINES).map(([engine, name]) => (
            <option key={engine} value={engine}>
              {name}
            </option>
          ))}
        </Select>
        <Input
          label="Language"
          name="ocr_language"
          defaultValue={stored.ocr_language ?? ""}
          placeholder="Automatic"
          hint="A code such as de or ja."
        />
      </Group>
      <Group title="Sources" disabled={disabled}>
        <Input
          label="Refresh every, in minutes"
          name="sync_minutes"
          type="number"
          step="any"
          defaultValue={stored.sync_minutes}
          hint="0 refreshes only when you ask."
        />
        <TextArea
          label="Files to ignore"
          name="ignore"
          rows={2}
          defaultValue={stored.ignore.join("\n")}
          hint="A pattern a line, as in .gitignore."
        />
        <CheckBox
          label="Allow lookups"
          name="lookup"
          defaultChecked={stored.lookup}
          hint="When you ask, a DOI, arXiv id or ISBN is sent to Crossref, arXiv or Open Library."
        />
      </Group>
      <p className="caption">
        Language model:{" "}
        {models?.language_model ?? "none, so answers are quoted from your documents"}. Providers and
        their keys are set in the server's configuration, never here.
      </p>
    </>
  );
}

export function Settings({ canConfigure }: { canConfigure: boolean }) {
  return (
    <QueryResult query={useQuery(settingsQuery)}>
      {(stored) =>
        canConfigure ? (
          <Form
            submit="Save settings"
            draftKey="settings"
            onSubmit={(value) => save(stored, value)}
          >
            <Fields stored={stored} disabled={false} />
          </Form>
        ) : (
          <div className="space-y-4">
            <Notice>Only the library's owner can change these.</Notice>
            <Fields stored={stored} disabled />
          </div>
        )
      }
    </QueryResult>
  );
}

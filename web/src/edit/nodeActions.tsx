/** The menus of sections and passages, in the tree and in the text. */
import {
  CornerDownRight,
  Eye,
  EyeOff,
  Heading,
  ListIndentDecrease,
  ListIndentIncrease,
  Merge,
  Pencil,
  RotateCcw,
  StickyNote,
  Tags,
  Trash,
} from "lucide-react";
import { cache } from "../api/cache";
import { outlineQuery } from "../api/queries";
import { idOf, isPassage, type Passage, type Section, type TreeNode } from "../api/types";
import { go, toDocument } from "../app/navigation";
import { allSections, trailTo } from "../text/outline";
import { CheckBox, Input, openForm, Select, TextArea } from "../ui/form";
import type { Action, Actions } from "../ui/menu";
import { drafting } from "./drafting";
import { editsOf } from "./edits";

export const renameNode = (docId: string, id: string, title: string) =>
  openForm({
    title: "Rename",
    submit: "Rename",
    fields: <Input label="Title" name="title" defaultValue={title} required />,
    onSubmit: (value) => editsOf(docId).set(id, { title: value("title") }),
  });

export const noteAction = (docId: string, id: string): Action => ({
  label: "Add a note…",
  icon: StickyNote,
  run: () =>
    openForm({
      title: "Add a note",
      submit: "Add note",
      fields: <TextArea label="Note" name="text" hint="It is searched like a passage." required />,
      onSubmit: (value) => editsOf(docId).addNote(id, value("text")),
    }),
});

async function chooseParent(docId: string, id: string) {
  const outline = await cache.fetchQuery(outlineQuery(docId));
  const own = new Set(allSections(trailTo(outline, id).slice(-1)));
  const sections = allSections(outline).filter((section) => !own.has(section));
  openForm({
    title: "Move",
    submit: "Move",
    fields: (
      <Select label="To the end of" name="parent">
        <option value={docId}>The document</option>
        {sections.map((section) => (
          <option key={section.id} value={section.id}>
            {"\u2003".repeat(section.level) + section.title}
          </option>
        ))}
      </Select>
    ),
    onSubmit: (value) => editsOf(docId).move(id, { parent_id: value("parent") }),
  });
}

function describeSection(docId: string, section: Section) {
  const [summary, keywords] = [section.summary, section.keywords.join(", ")];
  const hint = "Leave it empty for what Treeshelf extracts.";
  openForm({
    title: section.title,
    submit: "Save",
    fields: (
      <>
        <TextArea label="Summary" name="summary" defaultValue={summary} hint={hint} />
        <Input
          label="Keywords, between commas"
          name="keywords"
          defaultValue={keywords}
          hint={hint}
        />
      </>
    ),
    // What was left alone is not sent, so that it goes on following the text.
    onSubmit(value) {
      const fields = {
        ...(value("summary") !== summary && { summary: value("summary") }),
        ...(value("keywords") !== keywords && { keywords: value("keywords").split(",") }),
      };
      return Object.keys(fields).length && editsOf(docId).set(section.id, fields);
    },
  });
}

const startSection = ({ doc_id, chunk_id }: Passage) =>
  openForm({
    title: "Start a section here",
    submit: "Start section",
    fields: (
      <>
        <Input label="Title" name="title" hint="Left empty, the passage's first line becomes it." />
        <CheckBox label="As a subsection of the present one" name="nested" />
      </>
    ),
    onSubmit: (value) =>
      editsOf(doc_id).splitSection(chunk_id, {
        title: value("title") || null,
        nested: !!value("nested"),
      }),
  });

function sectionActions(docId: string, section: Section): Actions {
  const edits = editsOf(docId);
  const { id, title, source_title } = section;
  return [
    [
      { label: "Rename…", icon: Pencil, run: () => renameNode(docId, id, title) },
      source_title !== null && {
        label: "Restore the source's title",
        icon: RotateCcw,
        run: () => edits.set(id, { title: source_title }),
      },
      { label: "Summary and keywords…", icon: Tags, run: () => describeSection(docId, section) },
    ],
    [
      section.level > 1 && {
        label: "Promote",
        icon: ListIndentDecrease,
        run: () => edits.promote(id),
      },
      { label: "Demote", icon: ListIndentIncrease, run: () => edits.demote(id) },
      { label: "Merge into the section before", icon: Merge, run: () => edits.mergeSection(id) },
    ],
  ];
}

function passageActions(passage: Passage): Actions {
  const { doc_id, chunk_id: id, source_text } = passage;
  const edits = editsOf(doc_id);
  function correct() {
    const change = toDocument(doc_id, passage.page_num, { at: id, edit: "1" });
    go({ ...change, tab: change.tab ?? "text" });
    drafting.set(id);
  }
  return [
    [
      { label: "Correct or split", icon: Pencil, run: correct },
      source_text !== null && {
        label: "Restore the source's text",
        icon: RotateCcw,
        run: () => edits.set(id, { text: source_text }),
      },
      { label: "Join with the next passage", icon: Merge, run: () => edits.joinPassages(id) },
      { label: "Start a section here…", icon: Heading, run: () => startSection(passage) },
    ],
  ];
}

export function nodeActions(docId: string, node: TreeNode): Actions {
  const [id, edits] = [idOf(node), editsOf(docId)];
  return [
    ...(isPassage(node) ? passageActions(node) : sectionActions(docId, node)),
    [
      { label: "Move to…", icon: CornerDownRight, run: () => chooseParent(docId, id) },
      noteAction(docId, id),
      {
        label: node.excluded ? "Include in search" : "Exclude from search",
        icon: node.excluded ? Eye : EyeOff,
        run: () => edits.set(id, { excluded: !node.excluded }),
      },
      isPassage(node) && { label: "Delete", icon: Trash, run: () => edits.set(id, { text: "" }) },
    ],
  ];
}

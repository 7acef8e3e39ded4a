import { expect, test } from "vitest";
import type { Doc, Section } from "../../api/types";
import { dropTarget, reorderDestination } from "./destinations";
import { filteredItems } from "./filter";
import {
  documentItems,
  folderItems,
  PAGE_ROWS,
  type TreeItem,
  type VisibleRow,
  visibleRows,
} from "./items";

const doc = (title: string, folder: string) =>
  ({ id: title, title, library_path: `${folder}/${title}.pdf` }) as Doc;
const section = (title: string, ...children: Section[]) =>
  ({ id: title, title, children }) as Section;
const labelsOf = (items: TreeItem[]) =>
  visibleRows(items, () => true).map((row) => "-".repeat(row.depth) + row.item.label);

const DOCUMENTS = [doc("Part 10", "Books"), doc("Part 2", "Books"), doc("Locks", "Books/Canals")];

test("a folder has a place for each row, and its newest page wins over older ones", () => {
  const page = (version: number, total: number, ...titles: string[]) => ({
    ...{ version, total, folders: [] },
    documents: titles.map((title) => doc(title, "Books")),
  });
  const fetched = new Map([
    [0, page(1, 500, "A", "B")],
    [1, page(2, PAGE_ROWS + 2, "B", "C")],
  ]);
  const labels = labelsOf(folderItems("", new Map([["", fetched]]), () => undefined));
  expect([...labels.slice(0, 2), ...labels.slice(PAGE_ROWS)]).toEqual(["A", "Loading…", "B", "C"]);
});

test("a document that has moved is shown only in its new folder", () => {
  const page = (version: number) => ({ version, total: 1, folders: [], documents: [doc("A", "")] });
  const pages = new Map([
    ["Old", new Map([[0, page(1)]])],
    ["New", new Map([[0, page(2)]])],
  ]);
  const labels = ["Old", "New"].map((path) => labelsOf(folderItems(path, pages, () => undefined)));
  expect(labels).toEqual([["Loading…"], ["A"]]);
});

test("a filter shows folders first, numbers by value, and the way to each matching node", () => {
  const found = { doc_id: "Locks", page_num: 1, ancestors: [{ id: "s1", title: "Gates" }] };
  const items = filteredItems(DOCUMENTS, "10", [
    { ...found, id: "p1", kind: "passage", text: "It took 10 oaks" },
    { ...found, id: "s2", kind: "section", text: "Gate 10" },
  ]);
  expect(labelsOf(items)).toEqual([
    "Books",
    "-Canals",
    "--Locks",
    "---Gates",
    "----…10 oaks",
    "----Gate 10",
    "-Part 2",
    "-Part 10",
  ]);
});

const outlines = new Map([["Locks", [section("A", section("A1")), section("B"), section("C")]]]);
const ROWS = visibleRows(
  documentItems(doc("Locks", "Books"), outlines, new Map()),
  (item) => item.key === "A",
);
const row = (key: string) => ROWS.find(({ item }) => item.key === key) as VisibleRow;

test.each([
  ["C", "B", 0.1, { before_id: "B" }],
  ["C", "B", 0.5, { parent_id: "B" }],
  ["A", "B", 0.9, { parent_id: "Locks", before_id: "C" }],
  ["C", "B", 0.9, undefined],
  ["A", "A1", 0.5, undefined],
])("%s dropped on %s at height %d goes to %j", (dragged, target, height, to) => {
  expect(dropTarget(row(dragged).item, row(target), height)?.to).toEqual(to);
});

test("a section moves up or down past one sibling, and stops at the ends", () => {
  expect(reorderDestination(row("B"), -1)).toEqual({ before_id: "A" });
  expect(reorderDestination(row("B"), 1)).toEqual({ parent_id: "Locks" });
  expect([reorderDestination(row("A"), -1), reorderDestination(row("C"), 1)]).toEqual([
    undefined,
    undefined,
  ]);
});

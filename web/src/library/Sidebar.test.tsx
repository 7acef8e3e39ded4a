import { act, screen, waitFor } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import { makeDoc, makePassage, makeSection } from "../testing/fixtures";
import { type ApiCall, button, renderInApp } from "../testing/render";
import { getUrlState } from "../ui/navigation";
import { Sidebar } from "./Sidebar";
import { showInTree } from "./tree/store";

const DOCUMENTS = [
  makeDoc({ library_path: "Books/canals.md" }),
  makeDoc({ id: "d2", title: "Rivers", library_path: "Books/rivers.md" }),
];

const row = (name: string) => screen.findByRole("treeitem", { name: new RegExp(`^${name}`) });
const labels = () => screen.getAllByRole("treeitem").map((each) => each.title.split("\n")[0]);

async function renderSidebar(readOnly = false) {
  const edits = { promote: vi.fn(), demote: vi.fn(), move: vi.fn() };
  const actions = {
    folderMenu: () => [],
    documentMenu: () => [],
    nodeMenu: () => [],
    openRename() {},
    editsOf: () => edits,
  };
  const app = await renderInApp(<Sidebar actions={actions} />, {
    readOnly,
    routes: {
      "GET /api/library/tree": ({ query }: ApiCall) =>
        query.folder
          ? { total: 2, folders: [], documents: DOCUMENTS }
          : { total: 1, folders: [{ value: "Books", count: 2 }], documents: [] },
      "GET /api/library": { documents: DOCUMENTS.slice(1), total: 1 },
      "GET /api/library/ids": ["d1", "d2"],
      "GET /api/documents/d1/tree-offsets": { "": 0, Books: 0 },
      "PUT /api/library/active"({ body }: ApiCall) {
        const { doc_ids } = body as { doc_ids: string[] };
        return { doc_ids, folders: { Books: doc_ids.length }, limited: true };
      },
      "GET /api/documents/d1/outline": [makeSection(), makeSection({ id: "s2", title: "Tolls" })],
      "GET /api/nodes/d1/contents": [],
      "GET /api/nodes/s1/contents": [makePassage()],
      "GET /api/nodes": [],
      "POST /api/library/remove": {},
      "POST /api/trash/restore": {},
    },
  });
  await row("Canals");
  screen.getByRole("tree").focus();
  return { ...app, edits };
}

test("the keyboard expands a document, opens a section and moves it", async () => {
  const { user, edits } = await renderSidebar();
  await user.keyboard("c{ArrowRight}");
  await row("Tolls");
  expect(labels()).toEqual(["Books", "Canals", "Locks", "Tolls", "Rivers"]);
  await user.keyboard("t{Enter}{Alt>}{ArrowUp}{/Alt}");
  expect(getUrlState()).toEqual({ doc: "d1", page: "1", at: "s2" });
  expect(edits.move.mock.calls).toEqual([["s2", { before_id: "s1" }]]);
});

test("a folder's check box follows its documents, and checks all of them", async () => {
  const { user, callsTo } = await renderSidebar();
  await user.click(screen.getByLabelText("Search Rivers"));
  await screen.findByText("Searching only 1 checked source");
  await waitFor(async () =>
    expect((await row("Books")).getAttribute("aria-checked")).toBe("mixed"),
  );
  await user.click(screen.getByLabelText("Search Books"));
  await screen.findByText("Searching only 2 checked sources");
  expect(callsTo("PUT /api/library/active").at(-1)?.body).toEqual({ doc_ids: ["d2", "d1"] });
});

test("showing a passage clears the filter, expands its ancestors and focuses its row", async () => {
  const { user } = await renderSidebar();
  await user.type(screen.getByLabelText("Filter the tree"), "riv");
  await waitFor(() => expect(labels()).toEqual(["Books", "Rivers"]));
  act(() => showInTree({ docId: "d1", sectionId: "s1", passageId: "p1" }));
  const { id } = await row("Gates are made");
  await waitFor(() =>
    expect(document.activeElement?.getAttribute("aria-activedescendant")).toBe(id),
  );
});

test("Delete moves a document to the trash, and Undo restores it", async () => {
  const { user, callsTo } = await renderSidebar();
  await user.keyboard("c{Delete}");
  await screen.findByText("Moved “Canals” to the trash");
  await user.click(button("Undo"));
  expect(callsTo("POST /api/trash/restore")).toHaveLength(1);
});

test("Delete does nothing for a read-only user", async () => {
  const { user, callsTo } = await renderSidebar(true);
  await user.keyboard("c{Delete}");
  expect(callsTo("POST /api/library/remove")).toEqual([]);
});

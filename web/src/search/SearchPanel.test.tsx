import { screen, waitFor } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import { makeDoc, makeHit } from "../testing/fixtures";
import { button, problem, type Routes, renderInApp, textsOf } from "../testing/render";
import { getUrlState } from "../ui/navigation";
import { SearchBox } from "./SearchBox";
import { SearchPanel } from "./SearchPanel";

const SEARCH = "GET /api/search";

async function renderSearch(url: string, routes: Routes = {}) {
  const onShowInTree = vi.fn();
  const hit = makeHit({ matched_terms: ["gates", "oak"], keyword_score: 0.5 });
  const app = await renderInApp(
    <>
      <SearchBox />
      <SearchPanel onShowInTree={onShowInTree} />
    </>,
    {
      url,
      routes: {
        "GET /api/library/ids": ["d1"],
        "GET /api/library": { documents: [makeDoc({ library_path: "Books/canals.md" })] },
        "GET /api/documents/d1/outline": [],
        [SEARCH]: { results: [hit] },
        ...routes,
      },
    },
  );
  return { ...app, onShowInTree };
}

test("a typed query gives hits that mark their terms and link to their passage", async () => {
  const { user, callsTo } = await renderSearch("/");
  await user.keyboard("/ oak gates {Enter}");
  await user.click(await screen.findByRole("link"));
  expect(callsTo(SEARCH).map(({ query }) => query.query)).toEqual(["oak gates"]);
  expect(textsOf("mark")).toEqual(["Gates", "oak"]);
  expect(getUrlState()).toMatchObject({ doc: "d1", page: "1", at: "p1", terms: "gates|oak" });
});

test("the chosen mode and scope are sent", async () => {
  const { user, callsTo } = await renderSearch("/?doc=d1&q=oak");
  await screen.findByRole("link");
  expect(textsOf("option")).toEqual(["Whole library", "Folder: Books", "Document: Canals"]);
  await user.click(screen.getByRole("radio", { name: "Text" }));
  await user.selectOptions(screen.getByLabelText("Scope"), "Folder: Books");
  const expected = { query: "oak", mode: "text", folder: "Books", top_k: "10", record: "true" };
  await waitFor(() => expect(callsTo(SEARCH).at(-1)?.query).toEqual(expected));
});

test("a hit explains only the scores that it has, and can be shown in the tree", async () => {
  const { user, onShowInTree } = await renderSearch("/?q=oak");
  await user.click(await screen.findByRole("button", { name: "80% relevant · Why?" }));
  expect(textsOf("listitem").slice(1)).toEqual(["Keywords50%", "Matched: gates, oak"]);
  await user.click(button("View in tree"));
  expect(onShowInTree).toHaveBeenCalledWith({ docId: "d1", sectionId: "s1", passageId: "p1" });
});

test("a failed search shows the server's reason", async () => {
  await renderSearch("/?q=oak", { [SEARCH]: problem(503, "The index is being rebuilt.") });
  expect((await screen.findByRole("alert")).textContent).toBe("The index is being rebuilt.");
});

test("clearing the search keeps the open document", async () => {
  const { user } = await renderSearch("/?doc=d1&terms=oak&panel=search&q=oak&scope=all");
  await user.click(button("Clear the search"));
  expect(getUrlState()).toEqual({ doc: "d1" });
});

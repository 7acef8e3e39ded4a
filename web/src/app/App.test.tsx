import { act, screen } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import { invalidateLibrary } from "../api/queries";
import { problem, type Routes, renderInApp, textsOf } from "../testing/render";
import { App } from "./App";

const renderApp = (options: { url?: string; readOnly?: boolean; routes?: Routes } = {}) =>
  renderInApp(<App />, {
    ...options,
    routes: {
      "GET /api/library": { documents: [], total: 0 },
      "GET /api/library/tree": { total: 0, folders: [], documents: [] },
      "GET /api/sources": { folders: [], failed_urls: [] },
      "GET /api/progress": { paused: false, stages: [] },
      "GET /api/library/facets": { authors: [], years: [], tags: [], types: [], folders: [] },
      "GET /api/saved-searches": [],
      ...options.routes,
    },
  });

test("a read-only user is offered only the library tabs that change nothing", async () => {
  await renderApp({ url: "/?view=settings", readOnly: true });
  await screen.findByRole("tab", { name: "Documents", selected: true });
  expect(textsOf("tab")).toEqual(["Documents", "Sources", "Problems", "Duplicates", "Export"]);
});

test("an ended session leads to the sign-in form, which takes a whole link", async () => {
  const refused = problem(401, "Sign in.");
  const { user, callsTo } = await renderApp({
    routes: { "GET /api/status": refused, "POST /api/session": refused },
  });
  await act(invalidateLibrary);
  await user.type(screen.getByLabelText("Token"), "http://localhost/?token=abc&doc=d1{Enter}");
  expect((await screen.findByRole("alert")).textContent).toMatch(/not valid/);
  expect(callsTo("POST /api/session")[0]?.body).toEqual({ token: "abc" });
});

test("a view that throws leaves the rest of the app working", async () => {
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  await renderApp({ routes: { "GET /api/progress": { stages: "not a list" } } });
  await screen.findByText("This view failed. Your library is unharmed.");
  expect(screen.queryByRole("searchbox")).not.toBeNull();
  log.mockRestore();
});

test("the tree's width is changed by key, up to a limit", async () => {
  const { user } = await renderApp();
  (await screen.findByRole("separator", { name: "Width of the tree" })).focus();
  await user.keyboard("{ArrowLeft>7/}");
  expect(localStorage.getItem("treeshelf.treeWidth")).toBe("220");
});

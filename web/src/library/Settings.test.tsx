import { screen } from "@testing-library/react";
import { expect, test } from "vitest";
import { button, renderInApp } from "../testing/render";
import { Settings } from "./Settings";

const routes = {
  "GET /api/settings": {
    passage_tokens: 320,
    overlap: 0.1,
    embed: true,
    embedding_model: "small",
    static_model: "auto",
    rerank: true,
    reranker_model: "small",
    ocr_engine: "auto",
    ocr_language: null,
    ignore: ["*.tmp"],
    sync_minutes: 60,
    lookup: false,
  },
  "GET /api/librarian/setup": {},
  "PATCH /api/settings": { notices: [], skipped: [] },
};

test("only the changed settings are sent", async () => {
  const { user, callsTo } = await renderInApp(<Settings canConfigure />, { routes });
  await user.click(await screen.findByLabelText(/^Rerank results/));
  await user.type(screen.getByLabelText("Files to ignore"), "{Enter}drafts/{Enter}");
  await user.click(button("Save settings"));
  await screen.findByText("Settings saved");
  expect(callsTo("PATCH /api/settings")[0]?.body).toEqual({
    rerank: false,
    ignore: ["*.tmp", "drafts/"],
  });
});

test("a user who is not the owner sees the settings but cannot change them", async () => {
  await renderInApp(<Settings canConfigure={false} />, { routes });
  expect((await screen.findByLabelText("Overlap")).matches(":disabled")).toBe(true);
  expect(screen.queryByRole("button")).toBeNull();
});

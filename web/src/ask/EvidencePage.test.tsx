import { screen } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import { button, renderInApp, textsOf } from "../testing/render";
import { EvidencePage } from "./EvidencePage";

const TABLE = { questions: ["Who?", "When?"], rows: [{ doc_id: "d1", cells: [] }] };
const CLOSEST = { doc_id: "d1", chunk_id: "p1", page_num: 3, path: ["Gates"], excerpt: "Oak." };
const CELL = { doc_id: "d1", status: "not_found", answer: "", closest: CLOSEST };

test("cells show as they arrive, and Stop ends the request and keeps them", async () => {
  const { user } = await renderInApp(<EvidencePage />, {
    routes: {
      "GET /api/library/ids": ["d1"],
    },
  });
  await user.type(await screen.findByLabelText(/^Questions/), "Who?{Enter}When?");
  const events = [
    { type: "table", table: TABLE },
    { type: "cell", cell: CELL },
  ].map((event) => `data: ${JSON.stringify(event)}\n\n`);
  const endless = new ReadableStream({
    start: (stream) => stream.enqueue(new TextEncoder().encode(events.join(""))),
  });
  const fetch = vi.fn(async (_request: Request) => new Response(endless));
  vi.stubGlobal("fetch", fetch);
  await user.click(button("Build the table"));
  await screen.findByText("1 of 2 cells");
  await user.click(button("Stop"));
  expect(fetch.mock.calls[0]?.[0].signal.aborted).toBe(true);
  expect(textsOf("cell")).toEqual([
    "Who?Not foundClosest passage“Oak.”Gates, p. 3",
    "When?Not asked",
  ]);
});

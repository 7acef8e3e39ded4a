import { screen } from "@testing-library/react";
import { userEvent } from "@testing-library/user-event";
import { expect, test } from "vitest";
import { renderInApp, textsOf } from "../testing/render";
import { ImportProgress } from "./ImportProgress";

test("each stage shows how far it is, and a pause takes its estimate away", async () => {
  const reading = { stage: "text", state: "running", done: 12, total: 24, seconds_left: 120 };
  const vectors = { stage: "vectors", state: "waiting", done: 0, total: 300, seconds_left: null };
  let progress = { paused: false, stages: [reading, vectors] };
  const pause = () => {
    progress = { paused: true, stages: [{ ...vectors, state: "paused" }] };
    return new Response(null, { status: 204 });
  };
  await renderInApp(<ImportProgress />, {
    routes: { "GET /api/progress": () => progress, "GET /api/jobs": [], "POST /api/pause": pause },
  });
  const button = await screen.findByRole("button", { name: "Pause" });
  expect(textsOf("paragraph").slice(1)).toEqual([
    "Reading: 12 of 24 filesabout 2 min left",
    "Full vectors: 0 of 300 passageswaiting",
  ]);

  await userEvent.click(button);
  await screen.findByRole("button", { name: "Resume" });
  expect(textsOf("paragraph")).toEqual([
    "Background work is paused. Every document can be searched already.",
    "Full vectors: 0 of 300 passagespaused",
  ]);
});

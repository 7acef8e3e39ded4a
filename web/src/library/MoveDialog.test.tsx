import { act, screen } from "@testing-library/react";
import { expect, test } from "vitest";
import { type ApiCall, button, problem, renderInApp } from "../testing/render";
import { openMoveFolder } from "./MoveDialog";

const MOVE = "POST /api/folders/move";

test("a folder cannot go into itself, and is merged only after a confirmation", async () => {
  const paths = ["Books 2", "Books 2/Maps", "Books 10", "Maps", "Maps/Old"];
  const move = ({ body }: ApiCall) =>
    (body as { merge: boolean }).merge ? {} : problem(409, "It exists.", "already_exists");
  const routes = { [MOVE]: move, "GET /api/library/folders": paths };
  const { user, callsTo } = await renderInApp(null, { routes });
  act(() => openMoveFolder("Maps"));

  await screen.findByRole("radio", { name: "Books 2" });
  const folders = screen.getAllByRole<HTMLInputElement>("radio").map(({ value }) => value);
  expect(folders).toEqual(["", "Books 2", "Books 2/Maps", "Books 10"]);
  await user.click(screen.getByRole("radio", { name: "Books 2" }));
  await user.click(button("Move"));
  const merge = await screen.findByRole("button", { name: "Merge" });
  expect(callsTo(MOVE)).toHaveLength(1);
  await user.click(merge);
  await screen.findByText("Merged Maps into Books 2/Maps");
});

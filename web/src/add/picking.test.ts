import { expect, test } from "vitest";
import { batches, sift } from "./picking";

const picked = (...paths: string[]) => paths.map((path) => ({ path, file: new File([], path) }));

test("a folder's hidden files go unmentioned and its unsupported ones are counted", () => {
  const all = picked("B/a.PDF", "B/.git/b.pdf", "B/node_modules/c.pdf", "B/d.exe", "chosen.exe");
  const { taken, unsupported } = sift(all, [".pdf"]);
  expect(taken.map(({ path }) => path)).toEqual(["B/a.PDF", "chosen.exe"]);
  expect(unsupported).toBe(1);
});

test("batches are small in files and in bytes, and keep the order", () => {
  const sizes = [...Array(13).fill(1), 90e6, 20e6, 3e6, 2e6];
  const made = batches(sizes.map((size) => ({ file: { size } })));
  expect(made.map((batch) => batch.length)).toEqual([12, 1, 1, 2, 1]);
  expect(made.flat().map(({ file }) => file.size)).toEqual(sizes);
});

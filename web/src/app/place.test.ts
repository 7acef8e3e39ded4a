import { expect, test } from "vitest";
import { parsePlace, placeAddress } from "./place";

test("a place survives its address, whatever was typed", () => {
  const place = { doc: "d1", page: "7", q: "A/B & C=100% #1+?", quote: "“né”\n😀" };
  expect(parsePlace(new URL(placeAddress(place), "http://localhost").search)).toEqual(place);
});

test("empty and unknown parts are dropped", () => {
  expect(placeAddress(parsePlace("?doc=&utm_source=mail"))).toBe("/");
});

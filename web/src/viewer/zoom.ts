import { createPreference, createStore } from "../ui/store";

/** A scale, where 1 is 100%, or a way to fit the page. "auto" fits the width up to `AUTO_SCALE`. */
export type Zoom = number | "auto" | "width" | "height";
type Size = { width: number; height: number };

const STEPS = [0.25, 0.33, 0.5, 0.67, 0.75, 0.9, 1, 1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4];
const AUTO_SCALE = 1.25;
const CSS_DPI = 96;
// Few resolutions, so that zooming a little reuses the image that the browser has.
const DPIS = [72, 110, 150, 200, 300, 400];

export const PIXELS_PER_POINT = CSS_DPI / 72;

export const pageZoom = createPreference<Zoom>("pageZoom", "auto");
export const textScale = createPreference("textScale", 1);
/** The scale that `pageZoom` comes to for the page image that is shown. */
export const pageScale = createStore(1);

export function stepped(scale: number, by: -1 | 1) {
  const next =
    by > 0
      ? STEPS.find((step) => step > scale + 0.01)
      : STEPS.findLast((step) => step < scale - 0.01);
  return next ?? scale;
}

/** `page` is in points, and `room` in pixels. */
export function scaleFor(zoom: Zoom, page: Size, room: Size) {
  if (typeof zoom === "number") return zoom;
  const fit = (side: keyof Size) => Math.max(1, room[side]) / (page[side] * PIXELS_PER_POINT);
  return zoom === "auto" ? Math.min(fit("width"), AUTO_SCALE) : fit(zoom);
}

export function dpiFor(scale: number, pixelRatio: number) {
  const needed = scale * CSS_DPI * pixelRatio;
  // A poster or a photograph is shown far below its size, and needs far fewer dots.
  if (needed < 36) return Math.max(10, Math.ceil(needed / 10) * 10);
  return DPIS.find((dpi) => dpi >= needed) ?? Math.max(...DPIS);
}

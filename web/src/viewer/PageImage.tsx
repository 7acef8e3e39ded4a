import { type PointerEvent, useEffect, useLayoutEffect, useRef, useState } from "react";
import { addresses } from "../api/addresses";
import { idOf, type Location, locationsOf, type Page } from "../api/types";
import { jumps } from "../app/navigation";
import { Button } from "../ui/Button";
import { Loading, Notice } from "../ui/states";
import { markedLocations, point, pointed, pointedSide } from "./marks";
import { jumpTo } from "./scrolling";
import type { Sheet } from "./sheet";
import { dpiFor, PIXELS_PER_POINT, pageScale, pageZoom, scaleFor } from "./zoom";

/** In shares of the page as it is shown. */
type Box = [left: number, top: number, right: number, bottom: number];

const SLACK = 0.006; // of the page, so that pointing between two lines still finds their passage

const sizeOf = (page: Page) => ({ width: page.width ?? 612, height: page.height ?? 792 });

const boxesOn = (page: Page, locations: Location[]) =>
  locations.flatMap((at) => (at.box && at.page === page.page_num ? [at.box as Box] : []));

function Boxes({ boxes, kind }: { boxes: Box[]; kind: "mark" | "pointed" }) {
  const share = (fraction: number) => `${fraction * 100}%`;
  return boxes.map(([left, top, right, bottom], index) => (
    <span
      key={index}
      data-box={kind}
      className={`pointer-events-none absolute scroll-my-28 rounded-xs mix-blend-multiply ${kind === "mark" ? "bg-[#fdeeb0] shadow-[0_0_0_1px_#fdeeb0]" : "bg-[#d5ebdd] shadow-[0_0_0_1px_#d5ebdd]"}`}
      style={{
        left: share(left),
        top: share(top),
        width: share(right - left),
        height: share(bottom - top),
      }}
    />
  ));
}

function useRoom() {
  const ref = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState<{ width: number; height: number }>();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setRoom(entry?.contentRect));
    observer.observe(ref.current as Element);
    return () => observer.disconnect();
  }, []);
  return [ref, room] as const;
}

/** A page of a PDF or a picture, with the marked passage drawn over it. */
export function PageImage({ doc, page, pages, nodes, marks, linked }: Sheet) {
  const [view, room] = useRoom();
  const zoom = pageZoom.useValue();
  const scaleOf = (each: Page) => (room ? scaleFor(zoom, sizeOf(each), room) : 1);
  const imageOf = (each: Page) =>
    addresses.pageImage(doc.id, each.page_num, dpiFor(scaleOf(each), devicePixelRatio));
  const [scale, src, next] = [scaleOf(page), imageOf(page), pages[page.page_num]];
  const [failed, setFailed] = useState<string>();
  const [loadedPage, setLoadedPage] = useState<number>();
  useEffect(() => pageScale.set(scale), [scale]);

  const marked = boxesOn(page, markedLocations(marks));
  const [jump, isLaidOut, firstMark] = [jumps.useValue(), !!room, marked[0]?.join()];
  // The dependencies are the reasons to scroll.
  useLayoutEffect(() => {
    const mark = view.current?.querySelector("[data-box=mark]");
    if (mark) jumpTo(mark, "start");
    else view.current?.scrollTo({ top: 0 });
  }, [page.page_num, firstMark, jump, isLaidOut]);

  const pointedId = pointed.useValue();
  const pointedNode = linked ? nodes.find((node) => idOf(node) === pointedId) : undefined;
  useEffect(() => {
    if (!pointedNode || pointedSide.get() === "original") return;
    jumpTo(view.current?.querySelector("[data-box=pointed]"), "nearest");
  }, [pointedNode, view]);

  function onPointerMove(event: PointerEvent) {
    const { left, top, width, height } = event.currentTarget.getBoundingClientRect();
    const [x, y] = [(event.clientX - left) / width, (event.clientY - top) / height];
    const under = nodes.find((node) =>
      boxesOn(page, locationsOf(node)).some(
        ([l, t, r, b]) => x > l - SLACK && x < r + SLACK && y > t - SLACK && y < b + SLACK,
      ),
    );
    point(under ? idOf(under) : null, "original");
  }

  const { width, height } = sizeOf(page);
  return (
    <section
      ref={view}
      aria-label="Page image"
      tabIndex={0}
      className="min-h-0 min-w-0 flex-1 overflow-auto bg-desk p-2 [scrollbar-gutter:stable] sm:p-5"
    >
      {failed === src ? (
        <div className="mx-auto max-w-md space-y-3">
          <Notice failed>
            This page could not be drawn. Its text may still be in the Text tab.
          </Notice>
          <Button onClick={() => setFailed(undefined)}>Try again</Button>
        </div>
      ) : (
        room && (
          <div
            onPointerMove={linked ? onPointerMove : undefined}
            onPointerLeave={() => point(null, "original")}
            className="relative isolate mx-auto bg-white shadow-[0_1px_4px_#0002] dark:brightness-[.88]"
            style={{
              width: Math.floor(width * PIXELS_PER_POINT * scale),
              aspectRatio: width / height,
            }}
          >
            {loadedPage !== page.page_num && <Loading>{""}</Loading>}
            <img
              key={`${page.page_num}/${doc.source.imported_at}`}
              src={src}
              alt={`Page ${page.page_num} of ${doc.title}`}
              draggable={false}
              className="absolute inset-0 size-full"
              onError={() => setFailed(src)}
              onLoad={() => {
                setLoadedPage(page.page_num);
                if (next) new Image().src = imageOf(next);
              }}
            />
            <div className={loadedPage === page.page_num ? "" : "invisible"}>
              <Boxes boxes={marked} kind="mark" />
            </div>
            {pointedNode && (
              <Boxes boxes={boxesOn(page, locationsOf(pointedNode))} kind="pointed" />
            )}
          </div>
        )
      )}
    </section>
  );
}

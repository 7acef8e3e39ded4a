import { ChevronLeft, ChevronRight, Minus, MoveHorizontal, MoveVertical, Plus } from "lucide-react";
import { type FormEvent, useState } from "react";
import { useKeys } from "../app/useKeys";
import { capitalised, percent } from "../text/format";
import { Button, IconButton } from "../ui/Button";
import { toast } from "../ui/toasts";
import { findPage, pageNoun } from "./paging";
import type { Sheet } from "./sheet";
import { turnTo } from "./turning";
import { pageScale, pageZoom, stepped, textScale } from "./zoom";

function Pager(sheet: Sheet) {
  const { doc, page, pages } = sheet;
  const [number, noun] = [page.page_num, pageNoun(doc)];
  const [typed, setTyped] = useState<string>();
  function onSubmit(event: FormEvent) {
    event.preventDefault();
    const wanted = findPage(typed ?? String(number), pages);
    if (wanted) turnTo(sheet, wanted);
    else
      toast(`There is no ${noun} “${typed}”. Give one from 1 to ${pages.length}.`, {
        failed: true,
      });
    setTyped(undefined);
  }
  const [previous, next] = [() => turnTo(sheet, number - 1), () => turnTo(sheet, number + 1)];
  useKeys({ ArrowLeft: previous, ArrowRight: next });
  return (
    <form
      onSubmit={onSubmit}
      className="flex min-w-0 items-center gap-1 whitespace-nowrap tabular-nums"
    >
      <IconButton
        label={`Previous ${noun}`}
        icon={ChevronLeft}
        disabled={number === 1}
        onClick={previous}
      />
      <span aria-hidden className="hidden pr-0.5 text-soft @xl:inline">
        {capitalised(noun)}
      </span>
      <input
        aria-label={`Go to ${noun}`}
        title="A number, or a printed label such as iv or p12"
        enterKeyHint="go"
        value={typed ?? number}
        onChange={(event) => setTyped(event.target.value)}
        onFocus={(event) => event.target.select()}
        onBlur={() => setTyped(undefined)}
        className="field min-h-7 w-12 shrink-0 px-1 py-0 text-center"
      />
      <span role="status" className="truncate pl-0.5 text-soft">
        <span className="sr-only">{`${noun} ${number} `}</span>
        of {pages.length}
        {page.label && page.label !== String(number) && (
          <span title="The printed page"> · p. {page.label}</span>
        )}
      </span>
      <IconButton
        label={`Next ${noun}`}
        icon={ChevronRight}
        disabled={number === pages.length}
        onClick={next}
      />
    </form>
  );
}

function Zooming({ isImage }: { isImage: boolean }) {
  const [zoom, imageScale, ownScale] = [
    pageZoom.useValue(),
    pageScale.useValue(),
    textScale.useValue(),
  ];
  const [scale, setScale] = isImage ? [imageScale, pageZoom.set] : [ownScale, textScale.set];
  const [zoomOut, zoomIn] = [() => setScale(stepped(scale, -1)), () => setScale(stepped(scale, 1))];
  const fit = (way: "width" | "height") => ({
    "aria-pressed": zoom === way,
    onClick: () => pageZoom.set(zoom === way ? "auto" : way),
  });
  useKeys({ "-": zoomOut, "+": zoomIn, "=": zoomIn, "0": () => setScale(1) });
  return (
    <div className="ml-auto flex items-center">
      <IconButton label="Zoom out" icon={Minus} onClick={zoomOut} />
      <Button
        look="quiet"
        className="w-11 text-xs tabular-nums"
        title="Zoom to 100%"
        aria-label={`${percent(scale)}: zoom to 100%`}
        onClick={() => setScale(1)}
      >
        {percent(scale)}
      </Button>
      <IconButton label="Zoom in" icon={Plus} onClick={zoomIn} />
      {isImage && <IconButton label="Fit width" icon={MoveHorizontal} {...fit("width")} />}
      {isImage && <IconButton label="Fit height" icon={MoveVertical} {...fit("height")} />}
    </div>
  );
}

export function Footer({ sheet, isImage }: { sheet: Sheet; isImage: boolean }) {
  return (
    <div className="flex h-11 shrink-0 items-center border-t px-1 sm:px-2">
      {sheet.pages.length > 1 && <Pager {...sheet} />}
      <Zooming isImage={isImage} />
    </div>
  );
}

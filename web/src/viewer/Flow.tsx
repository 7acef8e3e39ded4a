import { FileQuestionMark } from "lucide-react";
import { type ReactNode, type UIEvent, useLayoutEffect, useRef } from "react";
import { idOf } from "../api/types";
import { jumps } from "../app/navigation";
import { Empty } from "../ui/states";
import { FlowNode } from "./FlowNode";
import { isJumping, jumpTo, lastPassed, READING_LINE_PX } from "./scrolling";
import type { Sheet } from "./sheet";
import { textScale } from "./zoom";

type Props = Sheet & {
  editing?: boolean;
  onPlay?: (seconds: number) => void;
  footer?: ReactNode;
};

const TEXT_PX = 17;
const LINKED_TEXT_PX = 15;
// Above this many nodes, the browser lays out only those near the view.
const MANY_NODES = 600;
const LAZILY = "*:[contain-intrinsic-size:auto_12em] *:[content-visibility:auto]";

/** A page, or a whole document without pages, as typeset text. */
export function Flow({ doc, page, nodes, marks, linked, editing = false, ...props }: Props) {
  const view = useRef<HTMLElement>(null);
  const markedId = marks.node && idOf(marks.node);
  const jump = jumps.useValue();
  // The dependencies are the reasons to scroll.
  useLayoutEffect(() => {
    const marked = view.current?.querySelector("[data-mark]");
    const words = marks.quote ? marked?.querySelector("mark") : null;
    jumpTo(words ?? marked, words ? "center" : "start");
    if (!marked) view.current?.scrollTo({ top: 0 });
  }, [markedId, marks.quote, page.page_num, jump]);

  function onScroll({ currentTarget }: UIEvent) {
    if (isJumping()) return;
    const line = currentTarget.getBoundingClientRect().top + READING_LINE_PX;
    const all = currentTarget.querySelectorAll<HTMLElement>("[data-node]");
    const read = lastPassed(all, (element) => element.getBoundingClientRect().top < line);
    const node = nodes.find((each) => idOf(each) === read?.dataset.node);
    if (node) props.onScrolledTo(node);
  }

  const fontSize = (linked ? LINKED_TEXT_PX : TEXT_PX) * textScale.useValue();
  return (
    <article
      ref={view}
      aria-label="Text"
      tabIndex={0}
      onScroll={onScroll}
      className="relative min-h-0 min-w-0 flex-1 overflow-y-auto px-5 pt-4 pb-16 sm:px-8"
    >
      {!nodes.length && <Empty icon={FileQuestionMark} title="No text starts on this page" />}
      <div className={`typeset ${nodes.length > MANY_NODES ? LAZILY : ""}`} style={{ fontSize }}>
        {nodes.map((node) => (
          <FlowNode
            key={idOf(node)}
            docId={doc.id}
            page={page.page_num}
            isMarked={idOf(node) === markedId}
            quote={idOf(node) === markedId ? marks.quote : undefined}
            terms={marks.terms}
            onPlay={props.onPlay}
            {...{ node, linked, editing }}
          />
        ))}
        {props.footer}
      </div>
    </article>
  );
}

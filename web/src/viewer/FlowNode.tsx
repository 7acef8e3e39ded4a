import { Play } from "lucide-react";
import { memo, useEffect, useRef } from "react";
import { idOf, isPassage, type TreeNode } from "../api/types";
import { Editable } from "../edit/Editable";
import { clockTime } from "../text/format";
import { Button } from "../ui/Button";
import { point, pointed, pointedSide } from "./marks";
import { jumpTo } from "./scrolling";
import { Blocks, Heading } from "./Typeset";

type Props = {
  docId: string;
  node: TreeNode;
  page: number;
  isMarked: boolean;
  quote?: string;
  terms: string[];
  linked: boolean;
  editing: boolean;
  onPlay?: (seconds: number) => void;
};

function remarksOn(node: TreeNode, isCarried: boolean) {
  const isNote = isPassage(node) && node.is_note;
  const remarks = [
    isCarried && `Continued from page ${node.page_num}`,
    isNote ? "Note" : node.edited && "Edited",
    node.excluded && "Excluded from search",
  ];
  return remarks.filter(Boolean).join(" · ");
}

/** A heading or a passage in running text. */
export const FlowNode = memo(function FlowNode(props: Props) {
  const { node, page, isMarked, terms, linked, editing, onPlay } = props;
  const id = idOf(node);
  const ref = useRef<HTMLDivElement>(null);
  const isPointed = pointed.useIs(id) && linked;
  useEffect(() => {
    if (isPointed && pointedSide.get() === "original") jumpTo(ref.current, "nearest");
  }, [isPointed]);

  const isCarried = (node.page_num ?? page) < page;
  const locations = isPassage(node) ? node.locations : [];
  const from = isCarried && !editing ? (locations.find((at) => at.page === page)?.start ?? 0) : 0;
  const seconds = locations[0]?.seconds?.[0];
  const remarks = remarksOn(node, isCarried);
  const body = isPassage(node) ? (
    <Blocks passage={node} from={from} terms={terms} quote={props.quote} />
  ) : (
    <Heading section={node} terms={terms} />
  );
  const [enter, leave] = [() => point(id, "text"), () => point(null, "text")];
  const tint = isPointed ? "bg-tint" : isMarked && isPassage(node) ? "bg-glow" : "";
  return (
    <div
      ref={ref}
      data-node={id}
      data-mark={isMarked || undefined}
      data-pointed={isPointed || undefined}
      tabIndex={linked ? 0 : -1}
      {...(linked && {
        onPointerEnter: enter,
        onPointerLeave: leave,
        onFocus: enter,
        onBlur: leave,
      })}
      className={`-mx-3 scroll-my-12 rounded-lg px-3 ${tint} ${tint && !editing ? "shadow-[0_-0.3em_var(--tw-shadow-color),0_0.3em_var(--tw-shadow-color)]" : ""} ${isPointed ? "shadow-tint" : "shadow-glow"} ${node.excluded ? "text-soft" : ""}`}
    >
      {onPlay && seconds !== undefined && (
        <Button
          look="quiet"
          icon={Play}
          className="-ml-2 font-sans text-xs"
          onClick={() => onPlay(seconds)}
        >
          {clockTime(seconds)}
        </Button>
      )}
      {remarks && <p className="caption mt-3 -mb-1.5 font-sans">{remarks}</p>}
      {editing ? (
        <Editable docId={props.docId} node={node}>
          {body}
        </Editable>
      ) : (
        body
      )}
    </div>
  );
});

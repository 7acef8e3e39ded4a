import { Copy, ListTree } from "lucide-react";
import { useId, useState } from "react";
import type { Hit } from "../api/types";
import { Link } from "../app/Link";
import { go, narrow, toDocument } from "../app/navigation";
import { TERM_SEPARATOR } from "../app/place";
import { Breadcrumb } from "../text/Breadcrumb";
import { capitalised, count, pageName, percent, withReference } from "../text/format";
import { Marked } from "../text/Marked";
import { snippet, termSpans } from "../text/spans";
import { viewInTree } from "../tree/state";
import { Button, IconButton } from "../ui/Button";
import { Meter } from "../ui/Meter";
import { copy } from "../ui/toasts";

function Why({ hit, id }: { hit: Hit; id: string }) {
  const scores = {
    Keywords: hit.keyword_score,
    Meaning: hit.vector_score,
    Reranker: hit.rerank_score,
  };
  const remarks = [
    hit.matched_terms.length > 0 && `Matched: ${hit.matched_terms.join(", ")}`,
    ...hit.reasons.map(capitalised),
    hit.duplicates.length > 0 &&
      `The same text stands in ${count(hit.duplicates.length, "other place")}`,
  ];
  return (
    <ul id={id} className="caption space-y-1 border-t px-3 py-2.5 wrap-anywhere">
      {Object.entries(scores).map(
        ([name, score]) =>
          score !== null && (
            <li key={name} className="flex items-center gap-2">
              <span className="w-16">{name}</span>
              <Meter share={score} className="flex-1" />
              <span className="w-8 text-right tabular-nums">{percent(score)}</span>
            </li>
          ),
      )}
      {remarks.map((remark, index) => remark && <li key={index}>{remark}</li>)}
    </ul>
  );
}

export function HitCard({ hit, isOpen }: { hit: Hit; isOpen: boolean }) {
  const [explained, setExplained] = useState(false);
  const whyId = useId();
  const text = snippet(hit.text, hit.matched_terms);
  const terms = hit.matched_terms.join(TERM_SEPARATOR);
  const to = () => toDocument(hit.doc_id, hit.page_num, { at: hit.chunk_id, terms });
  function showInTree() {
    viewInTree({ docId: hit.doc_id, sectionId: hit.section_id, passageId: hit.chunk_id });
    go({ ...to(), ...(narrow.get() && { panel: "tree" }) }, { replace: narrow.get() });
  }
  return (
    <li className={`card ${isOpen ? "border-accent/70" : "hover:border-edge"}`}>
      <Link
        to={to}
        aria-current={isOpen || undefined}
        className="block rounded-lg px-3 pt-2.5 pb-0.5"
      >
        <Breadcrumb path={hit.path} page={pageName(hit)} />
        <span dir="auto" className="mt-1.5 block font-serif leading-normal wrap-anywhere">
          <Marked text={text} spans={termSpans(text, hit.matched_terms)} />
        </span>
      </Link>
      <div className="flex items-center p-1">
        <Button
          look="quiet"
          className="mr-auto text-xs"
          aria-expanded={explained}
          aria-controls={whyId}
          onClick={() => setExplained(!explained)}
        >
          <Meter share={hit.score} className="w-8" />
          {percent(hit.score)} relevant · Why?
        </Button>
        <IconButton label="View in tree" icon={ListTree} onClick={showInTree} />
        <IconButton
          label="Copy with reference"
          icon={Copy}
          onClick={() => copy(withReference(hit.text, hit))}
        />
      </div>
      {explained && <Why hit={hit} id={whyId} />}
    </li>
  );
}

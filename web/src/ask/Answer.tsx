import { Copy, CornerDownRight } from "lucide-react";
import type { Schema } from "../api/types";
import { Link } from "../app/Link";
import { place, toDocument } from "../app/navigation";
import { Breadcrumb } from "../text/Breadcrumb";
import { count, pageName, withReference } from "../text/format";
import { IconButton } from "../ui/Button";
import { Notice } from "../ui/states";
import { copy } from "../ui/toasts";
import { ask } from "./asking";

type Result = Schema<"LibrarianResult">;
type Citation = Schema<"Citation">;
type Cited = { text: string; citations: Citation[] };

const STRENGTHS: Record<
  Result["evidence_strength"],
  [label: string, meaning: string, look: string]
> = {
  strong: ["Strong evidence", "The passages answer it and agree", "bg-tint text-accent"],
  mixed: ["Mixed evidence", "The passages agree only in part, or conflict", "bg-glow text-warn"],
  weak: ["Weak evidence", "The passages only touch on it", "bg-glow text-warn"],
  none: ["No evidence", "No passage answers it", "bg-ink/6 text-soft"],
};

const pageOf = (citation: Citation) => citation.locations[0]?.page ?? citation.page_num;

const toCitation = (citation: Citation) => () =>
  toDocument(citation.doc_id, pageOf(citation), { at: citation.chunk_id, quote: citation.excerpt });

/** Plain text, in which `[1]` leads to the first citation. */
function Paragraph({ text, citations }: Cited) {
  return (
    <p dir="auto" className="font-serif text-[15px]/relaxed whitespace-pre-wrap wrap-anywhere">
      {text
        .replace(/ (?=\[\d+\])/g, "\u00a0")
        .split(/(\[\d+\])/)
        .map((piece, index) => {
          const number = index % 2 ? Number(piece.slice(1, -1)) : 0;
          const citation = citations[number - 1];
          if (!citation) return piece;
          return (
            <Link
              key={index}
              to={toCitation(citation)}
              aria-label={`Citation ${number}`}
              title={citation.excerpt}
              className="mx-px rounded bg-tint px-1.5 py-0.5 align-[0.1em] font-sans text-xs font-semibold text-accent"
            >
              {number}
            </Link>
          );
        })}
    </p>
  );
}

export const AnswerText = ({ text, citations }: Cited) =>
  text
    .split(/\n{2,}/)
    .map((each, index) => <Paragraph key={index} text={each} citations={citations} />);

export function Steps({ steps, open }: { steps: string[]; open?: boolean }) {
  if (!steps.length) return null;
  return (
    <details open={open} className="caption">
      <summary>{count(steps.length, "step")}</summary>
      <ol aria-label="Steps" className="mt-1.5 ml-1 space-y-1 border-l pl-3 wrap-anywhere">
        {steps.map((step, index) => (
          <li key={index}>{step}</li>
        ))}
      </ol>
    </details>
  );
}

function Citations({ citations }: { citations: Citation[] }) {
  const { at, quote } = place.useValue();
  return (
    <ol aria-label="Citations" className="space-y-1.5">
      {citations.map((citation, index) => (
        <li key={index}>
          <Link
            to={toCitation(citation)}
            aria-current={(at === citation.chunk_id && quote === citation.excerpt) || undefined}
            className="card block space-y-1 px-3 py-2 text-xs hover:border-edge aria-[current]:border-accent/70"
          >
            <span className="flex items-end gap-2 *:last:flex-1">
              <span className="font-semibold text-accent">{index + 1}</span>
              <Breadcrumb
                path={citation.path}
                page={pageName({ ...citation, page_num: pageOf(citation) })}
              />
            </span>
            <span dir="auto" className="line-clamp-2 font-serif text-soft">
              {citation.excerpt}
            </span>
          </Link>
        </li>
      ))}
    </ol>
  );
}

function FollowUps({ queries }: { queries: string[] }) {
  return (
    <div>
      <p className="caption mb-1">Ask next</p>
      {queries.map((query) => (
        <button
          key={query}
          type="button"
          onClick={() => ask(query)}
          className="flex gap-2 py-1 text-left hover:text-accent"
        >
          <CornerDownRight aria-hidden className="mt-0.5 text-soft" />
          {query}
        </button>
      ))}
    </div>
  );
}

export function Answer({ result }: { result: Result }) {
  const { answer, citations, clarifying_question: question } = result;
  const [label, meaning, look] = STRENGTHS[result.evidence_strength];
  const text = question && !answer.includes(question) ? `${answer}\n\n${question}`.trim() : answer;
  const quoted = citations.map((each, index) =>
    withReference(`[${index + 1}] ${each.excerpt}`, each),
  );
  return (
    <>
      <Steps steps={result.actions_taken} />
      {result.error && <Notice>{result.error}</Notice>}
      <AnswerText text={text} citations={citations} />
      <div className="flex items-center gap-2">
        <span
          title={meaning}
          className={`shrink-0 rounded-full px-2.5 py-0.5 text-xs font-medium ${look}`}
        >
          {label}
        </span>
        <span className="caption flex-1 truncate">
          {result.model
            ? `Written by ${result.model}`
            : citations.length > 0 && "Quoted from your documents"}
        </span>
        <IconButton
          label="Copy the answer"
          icon={Copy}
          onClick={() => copy([text, ...quoted].join("\n\n"))}
        />
      </div>
      {citations.length > 0 && <Citations citations={citations} />}
      {result.follow_up_queries.length > 0 && <FollowUps queries={result.follow_up_queries} />}
    </>
  );
}

"""Renders hits as text for a prompt, within a budget of tokens."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from treeshelf.bibliography.names import author_year
from treeshelf.document.markdown import prompt_text
from treeshelf.document.paths import breadcrumb
from treeshelf.document.text import WORD, collapse_spaces, count_tokens, sentence_starts
from treeshelf.storage.trees import StoredPassage
from treeshelf.types import Context, Hit, Hits

_ELLIPSIS = " …"


class _PlacedHit(NamedTuple):
    hit: Hit
    row: StoredPassage


def build_context(
    hits: Hits, rows: Sequence[StoredPassage], summaries: Mapping[str, str] | None, max_tokens: int
) -> Context:
    """`summaries` is by section id. With `None`, the sources name no sections at all."""
    taken: list[_PlacedHit] = []
    text, truncated = "", False
    for placed in map(_PlacedHit, hits, rows):
        longer = _render([*taken, placed], summaries)
        if count_tokens(longer) <= max_tokens:
            text = longer
            taken.append(placed)
        elif not taken:
            text, truncated = _truncate(placed.hit, summaries is not None, max_tokens), True
            taken += [placed] if text else []
            break
    kept = [placed.hit for placed in taken]
    omitted = len(hits) - len(kept)
    truncated = truncated and bool(text)
    about_search = hits.mode, hits.notice, hits.corrected_query
    return Context(text, count_tokens(text), kept, omitted, truncated, *about_search)


def _render(taken: Sequence[_PlacedHit], summaries: Mapping[str, str] | None) -> str:
    blocks, summarised = [], set()
    for number, run in enumerate(_group_neighbours(taken), start=1):
        body = "\n\n".join(map(prompt_text, run))
        lines = [_format_source(number, run, with_sections=summaries is not None)]
        summary = (summaries or {}).get(run[0].section_id or "")
        if summary and run[0].section_id not in summarised:
            summarised.add(run[0].section_id)
            if summary.rstrip("…") not in collapse_spaces(body):
                lines.append(f"Section summary: {summary}")
        blocks.append("\n".join([*lines, body]))
    return "\n\n".join(blocks)


def _group_neighbours(taken: Sequence[_PlacedHit]) -> list[list[Hit]]:
    """Group adjacent passages in reading order. A group ranks where its best hit does."""
    runs: list[list[int]] = []
    last = None
    for rank in sorted(
        range(len(taken)), key=lambda n: (taken[n].hit.doc_id, taken[n].row.position)
    ):
        row = taken[rank].row
        if last != (row.doc_id, row.previous):
            runs.append([])
        runs[-1].append(rank)
        last = row.doc_id, row.node
    return [[taken[rank].hit for rank in run] for run in sorted(runs, key=min)]


def _format_source(number: int, run: Sequence[Hit], *, with_sections: bool) -> str:
    path = breadcrumb(run[0].path) if with_sections else run[0].path[:1]
    first, last = run[0].page_num, run[-1].page_num
    pages = (
        "" if first is None else f", page {first}" if first == last else f", pages {first}-{last}"
    )
    credit = author_year(run[0].authors, run[0].year)
    return f"[{number}] {' > '.join(path)}{pages}{f' ({credit})' if credit else ''}"


def _truncate(hit: Hit, with_sections: bool, max_tokens: int) -> str:
    """Render as many sentences as fit, or else words. It is empty if not even the source fits."""
    source = _format_source(1, [hit], with_sections=with_sections)
    tokens_left, end = max_tokens - count_tokens(source + _ELLIPSIS), 0
    for word in WORD.finditer(hit.text):
        if (tokens_left := tokens_left - count_tokens(word[0])) < 0:
            break
        end = word.end()
    is_in_first_sentence = all(start > end + 1 for start in sentence_starts(hit.text))
    end = end if is_in_first_sentence else max(s for s in sentence_starts(hit.text) if s <= end + 1)
    cut = "" if end >= len(hit.text) else _ELLIPSIS
    return f"{source}\n{hit.text[:end].rstrip()}{cut}" if end else ""

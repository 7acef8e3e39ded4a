"""Measures search while none or half of a library has its full vectors.

Each set's library is copied, and the full vectors of some documents are deleted from the copy. The
half-finished figures are means over both halves, so that every document is once of each kind.
"""

import argparse
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from statistics import mean

from question_sets import EVERYDAY_SETS, QuestionSet, open_set
from report import SETS, measure_retrieval
from score_cache import cache_scores

from treeshelf import Library


def delete_vectors(library: Path, doc_ids: Collection[str]) -> None:
    shutil.rmtree(library / "cache" / "vectors", ignore_errors=True)
    rows = [(doc_id,) for doc_id in doc_ids]
    with closing(sqlite3.connect(library / "library.db")) as database, database:
        database.executemany("DELETE FROM vectors WHERE document_id = ?", rows)
        reset = "UPDATE documents SET embedded_count = 0, embedded_model = NULL WHERE id = ?"
        database.executemany(reset, rows)


def measure(
    question_set: QuestionSet, static: Collection[str], args: argparse.Namespace
) -> dict[str, float]:
    figures = defaultdict(list)
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(args.scratch / question_set.name, copy, dirs_exist_ok=True)
        with Library(copy) as library:
            library.configure(static_model=args.model)
        delete_vectors(Path(copy), static)
        with Library(copy) as library:
            for question in (q for q in question_set.questions if q.has_answer):
                hits = library.search(
                    question.text,
                    top_k=15,
                    doc_ids=question_set.scope(question),
                    mode=args.mode,
                    rerank=not args.no_rerank,
                )
                measured = measure_retrieval(question_set, question, hits)
                figures["found"].append(next(iter(measured.values())))
                figures["static"] += (hit.doc_id in static for hit in hits[:5])
    return {name: mean(values) for name, values in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of documents and question sets")
    parser.add_argument("scratch", type=Path, help="where libraries and scores are kept for reuse")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=EVERYDAY_SETS)
    parser.add_argument("--model", default="auto", help="the static model, or none")
    parser.add_argument("--mode", choices=["hybrid", "semantic"], default="hybrid")
    parser.add_argument("--no-rerank", action="store_true")
    args = parser.parse_args()
    args.scratch.mkdir(parents=True, exist_ok=True)
    cache_scores(args.scratch / "scores.db")
    print(f"{'Found with':22}{'full':8}{'half':8}{'static':8}hits from the static half")
    for name in args.sets:
        with open_set(name, args.data, args.scratch) as question_set:
            ids = [doc_id for _, doc_id in sorted(question_set.doc_ids.items())]
        full, *halves, static = (
            measure(question_set, set(some), args) for some in ([], ids[::2], ids[1::2], ids)
        )
        half = {name: mean(each[name] for each in halves) for name in full}
        cells = full["found"], half["found"], static["found"], half["static"]
        print(f"{name:22}" + "".join(f"{cell:<8.3f}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()

"""Hybrid search without reranking beside LanceDB, on real documents, vectors and questions.

Both sides have the same passages under the same headings, the same model, and give ten hits. Each
time includes embedding the query. LanceDB is tried flat and with three kinds of index, and holds
the mean of a passage's windows. Each question is asked once of each side, and the sides take turns.
If LanceDB finds less, the last index then gives more and more hits until it finds as much.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import mean, median, quantiles

import numpy as np
from quality.question_sets import QuestionSet, open_set
from searching import LANCEDB, Result, Side, lancedb, treeshelf

from treeshelf import Library, Passage
from treeshelf.index.vectors import normalise, unpack
from treeshelf.storage import vectors

INDEXES = ("flat", "IVF_PQ", "IVF_SQ", "IVF_HNSW_SQ")
MORE_HITS = 20, 40, 80, 160, 320, 640
TURN_QUERIES = 5
WARM_UP_QUERIES = 20


def export(library: Library, folder: Path) -> dict[str, Passage]:
    """Write the passages that have vectors for LanceDB, and return all by their ids."""
    passages, packed, model = {}, {}, library.settings().embedding_model
    for document in library.documents():
        passages |= {passage.chunk_id: passage for passage in library.passages(document.id)}
        with library.services.store.read() as tx:
            packed |= vectors.load_packed(tx, document.id, model)
    texts = ["\n".join([*passages[each].path, passages[each].text]) for each in packed]
    (folder / "rows.json").write_text(json.dumps({"id": list(packed), "text": texts}))
    means = np.stack([normalise(unpack(data)).mean(axis=0) for data in packed.values()])
    np.save(folder / "vectors.npy", normalise(means))
    return passages


def compare(asked: QuestionSet, folder: Path, indexes: Sequence[str]) -> None:
    library, questions = asked.library, [each for each in asked.questions if not each.within]
    passages = export(library, folder)
    embedder = library.services.models.embedder(library.settings().embedding_model)
    embedded: dict[str, list[float]] = {}

    def after_embedding(side: Side) -> Side:
        def search(texts: Sequence[str]) -> list[Result]:
            seconds = []
            for text in texts:
                started = time.perf_counter()
                embedded[text] = embedder.embed_query(text).tolist()
                seconds.append(time.perf_counter() - started)
            timed = zip(seconds, side(texts), strict=True)
            return [(own + more, ids) for own, (more, ids) in timed]

        return search

    def report(name: str, run: Sequence[Result]) -> float:
        """Return the share of the questions that have evidence among their hits."""
        seconds, found = zip(*run, strict=True)
        recall = mean(
            any(
                asked.is_evidence(question, p.doc_id, p.page_num, p.text)
                for p in map(passages.get, ids)
            )
            for question, ids in zip(questions, found, strict=True)
        )
        middle, p95 = median(seconds), quantiles(seconds, n=20)[-1]
        ratio = middle / median(seconds for seconds, _ in results["Treeshelf"])
        times = f"median {1e3 * middle:5.1f} ms, p95 {1e3 * p95:5.1f} ms"
        print(f"  {name:32}{times}, recall {recall:.3f}, {ratio:.2f} times as long", flush=True)
        return recall

    with ExitStack() as peers:
        sides = {"Treeshelf": treeshelf(library, rerank=False)}
        for index in indexes:
            subprocess.run([*LANCEDB, "fill", folder, index], check=True, capture_output=True)
            peer = peers.enter_context(lancedb(folder, embedded, index))
            sides[f"LanceDB, {index}"] = after_embedding(peer)
        spread = list(passages.values())[:: len(passages) // WARM_UP_QUERIES]
        for side in sides.values():
            side([" ".join(passage.text.split()[:12]) for passage in spread])
        texts = [question.text for question in questions]
        results: dict[str, list[Result]] = {name: [] for name in sides}
        for start in range(0, len(texts), TURN_QUERIES):
            for name, side in sides.items():
                results[name] += side(texts[start : start + TURN_QUERIES])

        print(f"{asked.name}: {len(passages):,} passages, {len(questions)} questions")
        ours, *_, theirs = (report(name, run) for name, run in results.items())
        for hits in MORE_HITS:
            if theirs < ours:
                run = after_embedding(partial(peer, hits=hits))(texts)
                theirs = report(f"LanceDB, {index}, {hits} hits", run)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds questions/")
    parser.add_argument("scratch", type=Path, help="keeps the libraries, as for quality/report.py")
    parser.add_argument("--sets", nargs="+", default=["financebench", "scifact"])
    parser.add_argument("--indexes", nargs="+", choices=INDEXES, default=INDEXES)
    arguments = parser.parse_args()
    for name in arguments.sets:
        with (
            open_set(name, arguments.data, arguments.scratch, update=False) as opened,
            tempfile.TemporaryDirectory() as temporary,
        ):
            compare(opened, Path(temporary), arguments.indexes)

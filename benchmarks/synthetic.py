"""Grows a large library of synthetic text and vectors through the ordinary import.

Each document draws its words at random from one real text, so words are as common as real ones. A
vector is a sum of fixed random vectors, one for each longer word: real ones would take hours.
"""

import argparse
import json
import random
import re
import sqlite3
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np

from treeshelf import Library, Passage
from treeshelf.document.ids import new_id
from treeshelf.index.vectors import pack
from treeshelf.providers.base import Floats, TitledText
from treeshelf.providers.models import Models
from treeshelf.search import vector_scorer

PASSAGES_PER_DOCUMENT = 100
SENTENCES, SENTENCE_WORDS = 6, 20
QUERY_WORDS = 10
_DOCUMENTS_AT_ONCE = 200
# The cosines of unrelated texts, and of a query and its passage. Search finds them out for a real
# model with questions that share no word with their answers, which sums of words cannot match.
_SCALE = 0.0, (QUERY_WORDS / (SENTENCES * SENTENCE_WORDS)) ** 0.5


class WordSums:
    """Stands in for the default embedding model, with its 384 dimensions."""

    english_only = True

    def __init__(self) -> None:
        self._words = np.random.default_rng(0).standard_normal((1 << 14, 384), np.float32)
        self.embed_query = cache(self._vector)  # A timed search then has its vector ready.

    def embed_passages(self, passages: Iterable[TitledText]) -> list[Floats]:
        return [self._vector(passage.text)[None] for passage in passages]

    def _vector(self, text: str) -> Floats:
        words = {word.strip(b".") for word in text.lower().encode().split() if len(word) > 4}
        vector = self._words[[zlib.crc32(w) % len(self._words) for w in words or [b""]]].sum(axis=0)
        return vector / np.linalg.norm(vector)


@contextmanager
def synthetic_vectors() -> Iterator[WordSums]:
    with (
        patch.object(Models, "_load_embedder", return_value=(embedder := WordSums())),
        patch.object(vector_scorer, "_measure_cosine_scale", return_value=_SCALE),
    ):
        yield embedder


def queries(library: Library, count: int, seed: int = 0) -> list[tuple[str, Passage]]:
    """Each is a few words from here and there in one passage, which is the one to find."""
    rng, documents = random.Random(seed), library.documents()
    wanted = [rng.choice(library.passages(rng.choice(documents).id)) for _ in range(count)]
    return [(" ".join(rng.sample(_words(p.text), QUERY_WORDS)), p) for p in wanted]


def grow(location: Path, texts: Path, passages: int) -> None:
    topics = _topics(texts)
    wanted = passages // PASSAGES_PER_DOCUMENT
    with synthetic_vectors(), Library(location) as library:
        first, started = library.stats().documents, time.perf_counter()
        for start in range(first, wanted, _DOCUMENTS_AT_ONCE):
            with tempfile.TemporaryDirectory() as scratch:
                (folder := Path(scratch, f"Batch {start}")).mkdir()
                for number in range(start, min(wanted, start + _DOCUMENTS_AT_ONCE)):
                    text = _document(random.Random(number), topics[number % len(topics)])
                    (folder / f"{number}.md").write_text(text)
                library.add(folder)
                for source in library.source_folders():
                    library.forget_folder(source.id)
        if added := (wanted - first) * PASSAGES_PER_DOCUMENT:
            each = (time.perf_counter() - started) / added
            print(f"Grew to {library.stats().passages:,} passages at {1e3 * each:.2f} s per 1,000")


def grow_for_search(location: Path, texts: Path, passages: int) -> None:
    """Write only the rows that search reads, which is several times as quick as importing.

    They are those of the library's first document, with new words and vectors.
    """
    topics, embedder = _topics(texts), WordSums()
    with closing(sqlite3.connect(location / "library.db")) as database:
        database.row_factory = sqlite3.Row
        database.execute("PRAGMA synchronous=OFF")
        database.execute("PRAGMA cache_size=-500000")

        def insert(table: str, rows: list[dict[str, object]]) -> None:
            names = ", ".join(f'"{name}"' for name in rows[0])
            marks = ", ".join("?" * len(rows[0]))
            values = (tuple(row.values()) for row in rows)
            database.executemany(f"INSERT INTO {table} ({names}) VALUES ({marks})", values)

        document = dict(database.execute("SELECT * FROM documents").fetchone())
        query = "SELECT * FROM {} WHERE document_id = :id"
        old_sections, old_passages, (old_vector, *_) = (
            list(map(dict, database.execute(query.format(table), document)))
            for table in ("sections", "passages", "vectors")
        )
        (first,) = database.execute("SELECT count(*) FROM documents").fetchone()
        for number in range(first, passages // PASSAGES_PER_DOCUMENT):
            rng, topic, doc_id = random.Random(number), topics[number % len(topics)], new_id()
            title, name = _phrase(rng, topic, 5), f"Rows/{number}.md"
            names = dict.fromkeys(("source_uri", "filename", "library_path"), name)
            sections, rows, vectors = [], [], []
            for section, passage in zip(old_sections[1:], old_passages, strict=True):
                heading, text = _phrase(rng, topic, 3), _passage(rng, topic)
                key = {"id": None, "document_id": doc_id, "digest": rng.randbytes(12).hex()}
                (vector,) = embedder.embed_passages([TitledText("", text)])
                sections.append(section | {"document_id": doc_id, "title": heading})
                rows.append(passage | key | {"path": json.dumps([title, heading]), "text": text})
                vectors.append(old_vector | key | {"data": pack(vector)})
            insert("documents", [document | names | {"id": doc_id, "title": title}])
            insert("sections", [old_sections[0] | {"document_id": doc_id}, *sections])
            insert("passages", rows)
            insert("vectors", vectors)
            if number % _DOCUMENTS_AT_ONCE == 0:
                database.commit()
        database.commit()


def _topics(texts: Path) -> list[list[str]]:
    return [_words(path.read_text()) for path in sorted(texts.rglob("*.md"))]


def _words(text: str) -> list[str]:
    return re.findall("[a-z]{2,}", text.lower())


def _phrase(rng: random.Random, topic: list[str], words: int) -> str:
    return " ".join(rng.choices(topic, k=words)).capitalize()


def _passage(rng: random.Random, topic: list[str]) -> str:
    return " ".join(f"{_phrase(rng, topic, SENTENCE_WORDS)}." for _ in range(SENTENCES))


def _document(rng: random.Random, topic: list[str]) -> str:
    parts = [f"# {_phrase(rng, topic, 5)}\n"]
    for _ in range(PASSAGES_PER_DOCUMENT):
        text = _passage(rng, topic)
        parts.append(f"## {_phrase(rng, topic, 3)}\n\n{text}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("texts", type=Path, help="a folder of English Markdown files")
    parser.add_argument("passages", type=int)
    arguments = parser.parse_args()
    grow(arguments.library, arguments.texts, arguments.passages)

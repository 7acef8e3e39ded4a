"""The labelled question sets, the libraries that they are put to, and what counts as right."""

import json
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from treeshelf import Library

OWN_SETS = ("manuals-and-reports", "papers-and-books")
EVERYDAY_SETS = (*OWN_SETS, "everyday")
RETRIEVAL_SETS = ("qasper", "financebench", "scifact", "musique", "xquad-de", "xquad-zh")
# These libraries have every other paragraph, so half of the questions have no answer in them.
QUIZ_SETS = ("xquad-en-half", "xquad-de-half", "xquad-zh-half")

_OWN_QUESTIONS = Path(__file__).with_name("questions")
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(f"[{_CJK}]|[^\\W_{_CJK}]+")


@dataclass(frozen=True)
class Question:
    """Evidence is labelled by a document, with a page or a text, or by phrases that answer."""

    text: str
    is_held_out: bool
    kind: str = "fact"
    within: str | None = None  # The question is put to this file alone.
    source: str | None = None  # This file has the answer.
    evidence: list[dict[str, Any]] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)

    @property
    def has_answer(self) -> bool:
        return bool(self.evidence or self.phrases)

    def is_answered_by(self, text: str) -> bool:
        return any(_space_words(phrase) in _space_words(text) for phrase in self.phrases)


@dataclass(frozen=True)
class QuestionSet:
    name: str
    library: Library
    questions: list[Question]
    doc_ids: dict[str, str]  # These are by file name.

    def scope(self, question: Question) -> list[str] | None:
        return [self.doc_ids[question.within]] if question.within else None

    def is_evidence(self, question: Question, doc_id: str, page: int | None, text: str) -> bool:
        """Whether one passage is evidence, or a good part of it."""
        if question.phrases:
            return doc_id == self.doc_ids[question.source or ""] and question.is_answered_by(text)
        for label in question.evidence:
            if self.doc_ids[label["doc"]] == doc_id and label.get("page", page) == page:
                ours, theirs = collect_trigrams(text), collect_trigrams(label.get("text", text))
                if 2 * len(ours & theirs) >= min(len(ours), len(theirs)):
                    return True
        return False


def split_words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


@cache
def _space_words(text: str) -> str:
    return f" {' '.join(split_words(text))} "


@cache
def collect_trigrams(text: str) -> set[tuple[str, ...]]:
    words = split_words(text)
    return {tuple(words[start : start + 3]) for start in range(max(1, len(words) - 2))}


@contextmanager
def open_set(name: str, data: Path, scratch: Path, *, update: bool = True) -> Iterator[QuestionSet]:
    """Open the set's library in `scratch`. Its documents are imported the first time.

    Without `update`, a library that has documents is taken as it is.
    """
    load = (
        _load_everyday
        if name in EVERYDAY_SETS
        else _load_quiz
        if name in QUIZ_SETS
        else _load_public
    )
    paths, questions = load(name, data, (scratch / f"{name}-docs" / name).resolve())
    with Library(scratch / name) as library:
        documents = [] if update else library.documents()
        documents = documents or [document for path in paths for document in library.add(path)]
        doc_ids = {document.filename: document.id for document in documents}
        yield QuestionSet(name, library, questions, doc_ids)


def _load_everyday(name: str, data: Path, _: Path) -> tuple[list[Path], list[Question]]:
    """Every other document of our own sets is held out, and all of `everyday`."""
    if name in OWN_SETS:
        (other,) = set(OWN_SETS) - {name}
        rows, other_rows = (_read_rows(_OWN_QUESTIONS / f"{each}.jsonl") for each in (name, other))
        # The two sets share no subject, so the questions of one are off the subject for the other.
        off_subject = [row for row in other_rows if row["doc"] and "within" not in row][::3]
        rows += [
            row | {"kind": "off the subject", "doc": None, "answers": []} for row in off_subject
        ]
    else:
        rows, data = _read_rows(data / "questions/everyday/questions.jsonl"), data / "documents"
    files = sorted({row["doc"] for row in rows if row["doc"]})
    questions = []
    for number, row in enumerate(rows):
        is_odd = (files.index(row["doc"]) if row["doc"] else number) % 2 == 1
        source = Path(row["doc"]).name if row["doc"] else None
        within = source if "within" in row else None
        is_held_out = is_odd or name not in OWN_SETS
        questions.append(
            Question(
                row["question"], is_held_out, row["kind"], within, source, phrases=row["answers"]
            )
        )
    return [data / file for file in files], questions


def _load_public(name: str, data: Path, written: Path) -> tuple[list[Path], list[Question]]:
    folder = data / "questions" / name
    documents = folder / "docs"
    if not documents.is_dir():
        documents = written
        for row in _read_rows(folder / "corpus.jsonl"):
            _write_once(written / f"{row['_id']}.md", f"# {row['title']}\n\n{row['text']}\n")
    return [documents], [
        Question(
            row["question"], _is_held_out(row), within=row.get("within"), evidence=row["evidence"]
        )
        for row in _read_rows(folder / "questions.jsonl")
    ]


def _load_quiz(name: str, data: Path, written: Path) -> tuple[list[Path], list[Question]]:
    folder, texts = data / "questions" / name.removesuffix("-half"), {}
    for path in (folder / "docs").iterdir():
        title, *paragraphs = path.read_text("utf-8").strip().split("\n\n")
        texts[path.name] = "\n\n".join([title, *paragraphs[::2]])
        _write_once(written / path.name, texts[path.name])
    rows, questions = _read_rows(folder / "questions.jsonl"), []
    for number, row in enumerate(rows[:: max(1, len(rows) // 290)]):
        (label,) = row["evidence"]
        is_kept = label["text"] in texts[label["doc"]]
        if is_kept or row["answer"] not in texts[label["doc"]]:
            phrases = [row["answer"]] if is_kept else []
            # Every other question is put to its own article, as in an evidence table.
            within = label["doc"] if number % 2 else None
            questions.append(
                Question(
                    row["question"],
                    _is_held_out(row),
                    "fact",
                    within,
                    label["doc"],
                    phrases=phrases,
                )
            )
    return [written], questions


def _is_held_out(row: dict[str, Any]) -> bool:
    """The split goes by document, so that no held-out document has been fitted on."""
    return zlib.adler32(row["evidence"][0]["doc"].encode()) % 2 == 1


def _read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _write_once(path: Path, text: str) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")

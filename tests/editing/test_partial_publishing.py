"""An edit writes only a part of the tree. It must leave what a replay of the whole log makes."""

import itertools
import random
from collections import Counter
from contextlib import suppress
from functools import partial

import pytest
from msgspec.structs import replace
from sqlalchemy import select
from support.trees import add_text

from treeshelf import InvalidRequestError, Passage
from treeshelf.editing import operations, publisher
from treeshelf.storage import documents, revisions, schema, trees

NOTICE = "Copyright © 2020 Lock Press. All rights reserved."
REFERENCES = "\n".join(
    f"- Smith, J. ({year}). Locks. Journal 3(2), pp. 4." for year in (1990, 1991)
)


class Writer:
    def __init__(self, rng):
        self.rng, self.numbers = rng, itertools.count()

    def words(self, count):
        return " ".join(f"word{next(self.numbers)}" for _ in range(count))

    def table(self, rows):
        spans = ['<td rowspan="3">{}</td>', "", "", "<td>{}</td>"]
        body = "".join(
            f"<tr>{spans[n % 4].format(self.words(1))}<td>{self.words(3)}</td></tr>"
            for n in range(rows)
        )
        head = f"<caption>{self.words(2)}</caption><tr><th>Lock</th><th>{self.words(1)}</th></tr>"
        return f"<table>{head}{body}</table>"

    def block(self):
        match self.rng.choices(["heading", "text", "table", "other"], [7, 12, 1, 2])[0]:
            case "heading":
                return f"{'#' * self.rng.randint(1, 4)} {self.words(2)}"
            case "text":
                return f"The {self.words(self.rng.randint(5, 12))} is long. {self.words(4)}."
            case "table":
                return self.table(self.rng.choice([4, 20]))
        hidden = f"<p hidden>{self.words(5)}</p>"
        sections = f"## References\n\n{REFERENCES}", "## Colophon\n\nIt was printed in Leeds."
        return self.rng.choice([NOTICE, hidden, *sections])


def change_at_random(library, doc_id, writer):
    rng, nodes = writer.rng, library.contents(doc_id)
    passages = [node for node in nodes if isinstance(node, Passage)]
    passage, other = rng.choices(passages, k=2)
    section, parent = rng.choices([node for node in nodes if not isinstance(node, Passage)], k=2)
    words, chunk_id = passage.text.split(" "), passage.chunk_id

    def set_cell():
        table = rng.choice(library.tables(doc_id))
        cell, text = rng.choice(table.cells), writer.words(1)
        library.edit_cell(table.id, cell.row + cell.row_span - 1, cell.column, text)
        (cells,) = (each.cells for each in library.tables(doc_id) if each.id == table.id)
        assert next((c.row, c.column) for c in cells if c.text == text) == (cell.row, cell.column)

    def summarise_by_model():
        node, summary = int(section.id.partition("-")[2]), other.text[:40]
        write = partial(operations.set_fields, node=node, summary=summary)
        library.services.edits.editor.edit(library.user_id, doc_id, write, author="model")

    def settle():
        if conflicts := library.conflicts(doc_id):
            library.settle(conflicts[0].id, rng.choice(["mine", "theirs"]))

    actions = [
        lambda: library.edit(chunk_id, text=f"{writer.words(1)} {passage.text}"),
        lambda: library.edit(chunk_id, text=rng.choice(["", writer.words(3)])),
        lambda: library.edit(chunk_id, excluded=not passage.excluded),
        lambda: library.edit(section.id, excluded=not section.excluded),
        lambda: library.edit(section.id, title=rng.choice([writer.words(2), "References"])),
        lambda: library.edit(section.id, summary=writer.words(3)),
        lambda: library.add_note(rng.choice([chunk_id, section.id, doc_id]), writer.words(3)),
        lambda: library.promote(section.id),
        lambda: library.demote(section.id),
        lambda: library.move(section.id, parent_id=rng.choice([parent.id, doc_id])),
        lambda: library.move(section.id, before_id=parent.id),
        lambda: library.move(chunk_id, before_id=other.chunk_id),
        lambda: library.split_passage(chunk_id, rng.choice(words)),
        lambda: library.join_passages(chunk_id),
        lambda: library.split_section(chunk_id, nested=rng.random() < 0.5),
        lambda: library.merge_section(section.id),
        lambda: library.annotate(chunk_id, " ".join(words[1:4]), note=other.text[:60]),
        lambda: library.annotate(section.id, section.title, note=writer.words(2)),
        set_cell,
        summarise_by_model,
        settle,
        *[lambda: library.undo(doc_id)] * 4,
        *[lambda: library.redo(doc_id)] * 2,
    ]
    with suppress(InvalidRequestError):
        rng.choice(actions)()


def load_stored(tx, doc_id):
    """All that is stored about the tree. Of positions, only the order counts."""
    nodes = [
        {**row._asdict(), "id": None}
        for table in (schema.sections, schema.passages)
        for row in tx.execute(select(table).where(table.c.document_id == doc_id))
    ]
    assert len({node["position"] for node in nodes}) == len(nodes)
    nodes.sort(key=lambda node: node.pop("position"))
    marks = tx.execute(select(schema.annotations).order_by("id")).all()
    return nodes, marks, replace(documents.find(tx, doc_id), updated_at=0)


@pytest.fixture
def parts(monkeypatch):
    """Compare each part that is published with the whole replay, and collect their sizes."""
    publish, sizes = publisher.publish, []

    def publish_both(tx, document, revision, **options):
        if not revision.extent:
            return publish(tx, document, revision, **options)
        edition = revisions.load_edition(tx, document.id)
        whole = publisher.prepare(edition, revisions.load_edits(tx, document.id))
        with tx.begin_nested() as trial:
            publish(tx, document, whole, **options)
            expected = load_stored(tx, document.id)
            trial.rollback()
        number = publish(tx, document, revision, **options)
        for stored, wanted in zip(load_stored(tx, document.id), expected, strict=True):
            assert stored == wanted
        sizes.append(len(revision.extent.numbers))
        return number

    monkeypatch.setattr(publisher, "publish", publish_both)
    return sizes


@pytest.mark.parametrize("seed", range(1))
def test_every_edit_leaves_what_a_whole_replay_makes(library, database, source, parts, seed):
    writer = Writer(rng := random.Random(2 * seed + (database == "postgres")))
    blocks = ["# Locks", writer.table(20), *(writer.block() for _ in range(50))]
    library.configure(passage_tokens=48, overlap=0.2)
    doc_id = add_text(library, source, "\n\n".join(blocks)).id

    for turn in range(1, 91):
        if turn % 30:
            change_at_random(library, doc_id, writer)
        else:  # A new edition brings conflicts, and exclusions that are carried over.
            blocks[2:] = [writer.block() if rng.random() < 0.3 else each for each in blocks[2:]]
            add_text(library, source, "\n\n".join(blocks))

    assert len(parts) > 30
    assert library.check() == []


@pytest.mark.sqlite_only
def test_notes_keep_their_order_when_no_position_is_left_between_two_passages(
    library, guide, parts
):
    first = library.passages(guide)[1]
    for number in range(60):
        library.add_note(first.chunk_id, f"Note {number}")

    notes = [each.text for each in library.passages(guide) if each.is_note]
    assert notes == [f"Note {number}" for number in reversed(range(60))]
    assert 50 < len(parts) < 60


@pytest.mark.sqlite_only
def test_an_edit_or_a_page_takes_no_more_work_in_a_longer_document(library, folder, monkeypatch):
    work = Counter()

    def counted(function):
        return lambda *given, **named: work.update([function]) or function(*given, **named)

    monkeypatch.setattr(revisions, "_decode_node", counted(revisions._decode_node))
    monkeypatch.setattr(trees, "_pack_layout", counted(trees._pack_layout))
    monkeypatch.setattr(trees, "_unpack_layout", counted(trees._unpack_layout))

    def measure(rows):
        text = "id,name\n" + "".join(f"{n:05},Lock number {n:05}\n" for n in range(rows))
        doc_id = add_text(library, folder / f"{rows}.csv", text, passage_tokens=48).id
        first, second, *others = library.passages(doc_id)
        middle = others[len(others) // 2].chunk_id
        library.annotate(middle, "Lock number")
        work.clear()
        library.edit_cell(f"{first.chunk_id}-t0", rows // 3, 1, "Weir")
        library.add_note(middle, "Check this.")
        library.move(middle, before_id=second.chunk_id)
        library.undo(doc_id)
        library.redo(doc_id)
        page = library.call_tool("get_source_content", {"source_id": doc_id})
        library.call_tool(
            "get_source_content", {"source_id": doc_id, "cursor": page["next_cursor"]}
        )
        return work.total()

    assert 0 < measure(4_000) < 1.2 * measure(1_000)

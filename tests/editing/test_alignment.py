"""A new edition is aligned only around its changes, with the result of aligning all of it."""

import random

import pytest
from support.trees import add_text

from treeshelf.document import alignment, sketches
from treeshelf.document.blocks import Block, ParseResult
from treeshelf.document.chunking import TextFlow
from treeshelf.document.editions import ChunkingOptions, build_edition
from treeshelf.document.unchanged import find_unchanged
from treeshelf.storage import deltas
from treeshelf.types import BlockKind


def write_blocks(rng, count):
    """Some headings and short paragraphs are repeated, as in a manual."""

    def block():
        words = " ".join(f"w{rng.randrange(5_000)}" for _ in range(rng.randint(8, 40)))
        if (roll := rng.random()) < 0.25:
            return Block(BlockKind.HEADING, rng.choice(["Example", words[:14].strip()]), level=1)
        return Block(BlockKind.PARAGRAPH, "See above." if roll < 0.35 else f"{words}.")

    return [block() for _ in range(count)]


def cut(blocks):
    return build_edition(ParseResult("text", tuple(blocks)), "", ChunkingOptions(100, 0)).nodes


def revise(rng, blocks):
    at, to, count = rng.randrange(len(blocks)), rng.randrange(len(blocks)), rng.choice([1, 3, 12])
    part = blocks[at : at + count]
    match rng.choice(["insert", "delete", "reword", "move", "copy"]):
        case "insert":
            blocks[at:at] = write_blocks(rng, count)
        case "delete":
            del blocks[at : at + count]
        case "reword":
            blocks[at] = Block(part[0].kind, f"{part[0].text}s too", level=part[0].level)
        case "move":
            del blocks[at : at + count]
            blocks[to:to] = part
        case "copy":
            blocks[to:to] = part


def test_setting_unchanged_text_aside_changes_no_match(monkeypatch):
    for seed in range(60):
        rng = random.Random(seed)
        old = cut(blocks := write_blocks(rng, 100))
        for _ in range(rng.randint(1, 3)):
            revise(rng, blocks)
        flow, edited = TextFlow(blocks), {node.number for node in rng.sample(old, 10)}
        with monkeypatch.context() as patch:
            patch.setattr(alignment, "find_unchanged", lambda *_: {})
            expected = alignment.align(old, flow, edited)
        assert alignment.align(old, flow, edited) == expected, seed


@pytest.mark.parametrize("copies", [1, 20])
def test_the_nodes_to_align_are_few_wherever_a_line_is_added(copies):
    rng = random.Random(0)
    old = cut(blocks := write_blocks(rng, 1_000 // copies) * copies)
    for places in ([0], [500], [1_000], [100, 340, 600, 910]):
        changed = list(blocks)
        for at in places:
            changed.insert(at, Block(BlockKind.PARAGRAPH, "A new line."))
        assert len(old) - len(find_unchanged(old, TextFlow(changed))) <= 7 * len(places)


@pytest.mark.sqlite_only
def test_an_edit_stays_with_the_original_when_a_copy_is_put_before_it(library, source):
    body = "\n\n".join(b.text for b in write_blocks(random.Random(1), 40) if not b.level)
    doc_id = add_text(library, source, f"# Spring\n\n{body}", passage_tokens=100).id
    edited = library.passages(doc_id)[5]
    library.edit(edited.chunk_id, text=f"{edited.text} Mine.")
    add_text(library, source, f"# Winter\n\n{body}\n\n# Spring\n\n{body}", passage_tokens=100)
    marked = [(p.chunk_id, p.path[-1]) for p in library.passages(doc_id) if "Mine." in p.text]
    assert marked == [(edited.chunk_id, "Spring")]


def test_a_delta_in_pieces_is_small_and_gives_the_content_back(monkeypatch):
    monkeypatch.setattr(deltas, "PIECE_BYTES", 4_096)
    base = random.Random(3).randbytes(10 * 4_096)
    for content in (base, b"new" + base, base[:9_000] + base[11_000:], base + bytes(20_000), b""):
        delta = deltas.encode([content[:5_000], content[5_000:]], [base])
        assert len(delta) < 1_000
        assert b"".join(deltas.decode(delta, [base[:7], base[7:]])) == content
    delta = deltas.encode([base], [base])
    for damaged, other in (delta[:-3], base), (b"", base), (delta, base[::-1]):
        with pytest.raises(ValueError, match=r"\w"):
            list(deltas.decode(damaged, [other]))


def test_a_sketch_is_the_same_in_batches(monkeypatch):
    texts = [block.text for block in write_blocks(random.Random(2), 20)]
    whole = sketches.build_sketch(texts)
    monkeypatch.setattr(sketches, "_BATCH_CHARS", 1)
    assert sketches.build_sketch(texts) == whole

"""Erasing rewrites only the parts of the keyword index that hold or once held the document."""

import random
import shutil

import pytest
import tantivy

from treeshelf import Library
from treeshelf.index import segments

WORDS = ["oak", "elm", "ash", "fir", "yew", "pine", "larch", "beech"]


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(segments, "_MIN_CAPACITY", 30)
    monkeypatch.setattr(segments, "_FEW_PASSAGES", 10)


def write(folder, rng, number):
    sections = (
        f"# Part {part}\n\nThe mark{number}x is by the {' '.join(rng.choices(WORDS, k=6))}.\n"
        for part in range(rng.randint(1, 12))
    )
    (file := folder / f"{number}.md").write_text("\n".join(sections))
    return file


def terms_on_disk(cache, prefix):
    """Unlike a search, this sees the words of deleted passages too."""
    searcher = tantivy.Index.open(str(cache / "keywords")).searcher()
    assert len(list(cache.rglob("*.term"))) == searcher.num_segments
    return {term for term, _ in searcher.terms_with_prefix("terms", prefix)}


def results(library):
    searches = (library.search(word, mode="text", top_k=100) for word in WORDS[:3])
    return [{hit.chunk_id: hit.score for hit in hits} for hits in searches]


def test_any_history_leaves_no_word_and_the_results_of_a_new_index(library, folder, tmp_path):
    rng, cache = random.Random(0), library.services.store.cache
    for number in range(12):
        write(folder, rng, number)
    documents = {int(each.filename.removesuffix(".md")): each.id for each in library.add(folder)}
    for turn in range(5):
        for number in rng.sample(sorted(documents), 2):
            passage = rng.choice(library.passages(documents[number]))
            library.edit(passage.chunk_id, text=f"The mark{number}x left the oak {turn} times.")
            assert library.search(f"mark{number}x", mode="text")
        library.remove(documents.pop(number))
        library.empty_trash()
        assert {f"mark{n}x" for n in documents} == {
            t for t in terms_on_disk(cache, "mark") if t[-1] == "x"
        }
    found = results(library)

    library.check(repair=True)

    assert results(library) == found


def test_the_segments_of_other_documents_stay(tmp_path, folder):
    rng, cache = random.Random(0), tmp_path / "library/cache"
    for number in range(40):
        write(folder, rng, number)
    with Library(tmp_path / "library") as library:
        library.configure(embed=False, rerank=False)
        erased, *others = library.add(folder)
        shutil.rmtree(cache / "keywords")
        library.add_note(erased.id, "A note.")
        assert library.search("oak")
        for other in others[::8]:
            library.edit(library.passages(other.id)[0].chunk_id, text="Steel rusts.")
        assert library.search("steel")
        before = set(cache.rglob("*.term"))

        library.remove(erased.id)
        library.empty_trash()

        assert len(before) > 8
        assert 1 <= len(before - set(cache.rglob("*.term"))) <= 3

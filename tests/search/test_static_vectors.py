"""Search by meaning before the full vectors are made. A pause keeps them from being made."""

import json
import random
import threading

import numpy as np
import pytest
import tokenizers
from safetensors.numpy import save_file

from treeshelf import ModelError
from treeshelf.providers.local import files
from treeshelf.storage.tasks import Rank, TaskFilter

NOTES = {
    "1.md": "The veterinarian gave the puppy an injection against rabies.",
    "2.md": "Bake the loaf in a hot oven until the crust is brown.",
    "3.md": "The landlord may raise the rent once a year.",
}
QUERIES = ["dog vaccination", "cooking bread", "tenant payments"]
SUBJECTS = {
    "dog": "puppy kennel terrier leash bark collar spaniel hound",
    "bread": "loaf flour yeast oven dough crust baker wheat",
    "ship": "harbour sailor anchor vessel mast voyage deck captain",
    "music": "violin melody orchestra chord piano concert singer rhythm",
}


@pytest.fixture
def paused(library):
    library.configure(embed=True)
    library.pause()
    return library


def best_texts(library, queries=QUERIES):
    return [library.search(query, mode="semantic")[0].text for query in queries]


def test_passages_are_found_by_meaning_at_once_and_by_full_vectors_later(paused, add_files):
    assert [document.embedded_count for document in add_files(NOTES)] == [0, 0, 0]
    assert best_texts(paused) == list(NOTES.values())
    assert paused.search("dog").notice.startswith("3 of 3 passages wait for full vectors")

    paused.resume()
    assert [document.embedded_count for document in add_files(NOTES)] == [1, 1, 1]
    assert best_texts(paused) == list(NOTES.values())
    assert paused.search("dog").notice is None


@pytest.mark.sqlite_only
def test_static_vectors_go_when_they_are_replaced_or_their_document_is_erased(
    paused, add_files, library_location
):
    def count_rows():
        paths = library_location.glob("cache/vectors/*/*.matrix")
        return sum(np.fromfile(p, np.int8).reshape(-1, 384).any(axis=1).sum() for p in paths)

    first, *_ = add_files(NOTES)
    assert count_rows() == 3
    paused.remove(first.id)
    paused.empty_trash()
    assert count_rows() == 2
    paused.resume()
    add_files({"2.md": NOTES["2.md"]})
    assert count_rows() == 2


def test_edits_exclusions_and_scopes_hold_for_static_vectors(paused, add_files):
    dog, bread, rent = add_files(NOTES)
    paused.edit(paused.passages(rent.id)[0].chunk_id, text="The violinist played a sonata.")
    paused.edit(paused.passages(dog.id)[0].chunk_id, excluded=True)

    assert best_texts(paused, ["classical music"]) == ["The violinist played a sonata."]
    assert dog.id not in [hit.doc_id for hit in paused.search(QUERIES[0], mode="semantic")]
    assert not paused.search(QUERIES[1], mode="semantic", doc_ids=[dog.id, rent.id])
    assert paused.search(QUERIES[1], mode="semantic", doc_ids=[bread.id])


def test_a_document_gets_static_vectors_only_once_it_is_to_be_embedded(paused, add_files):
    add_files(NOTES, embed=False)
    assert paused.search(QUERIES[0], mode="semantic").mode == "text"
    add_files(NOTES)
    assert best_texts(paused) == list(NOTES.values())


@pytest.mark.sqlite_only
def test_a_document_that_only_the_next_model_has_embedded_is_found(provider, library, add_files):
    library.configure(embed=True)
    add_files({"2.md": NOTES["2.md"]})
    library.pause()
    library.configure(embedding_model="openai")
    new = library.add_text(NOTES["1.md"])
    next_vectors = TaskFilter(document_id=new.id, last_rank_if_paused=Rank.LAST)
    library.services.importer._runner.wait(next_vectors)

    assert library.document(new.id).embedded_count == 1
    assert best_texts(library, QUERIES[:2]) == [NOTES["1.md"], NOTES["2.md"]]


@pytest.mark.sqlite_only
def test_a_half_finished_library_favours_neither_kind(library, tmp_path):
    rng = random.Random(0)

    def add_notes(title):
        words = [text.split() for text in SUBJECTS.values() for _ in range(12)]
        sections = (
            f"## {n}\n\nThe {' and the '.join(rng.sample(w, 3))}." for n, w in enumerate(words)
        )
        return library.add_text("\n\n".join(sections), title=title)

    library.configure(embed=True)
    full = add_notes("Notes A")
    library.pause()
    static = add_notes("Notes B")
    assert (full.embedded_count, static.embedded_count) == (48, 0)

    queries = [f"{subject} {word}" for subject, text in SUBJECTS.items() for word in text.split()]
    for mode in "semantic", "hybrid":
        hits = [hit for query in queries for hit in library.search(query, mode=mode)]
        assert 0.35 < np.mean([hit.doc_id == static.id for hit in hits]) < 0.65


@pytest.mark.sqlite_only
def test_a_model2vec_model_can_be_named(paused, add_files, tmp_path):
    """Its table says that "left" means the puppy and "right" the loaf, as no other would."""
    words = ["[UNK]", "left", "right", "puppy", "loaf"]
    model = tokenizers.models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]")
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    (folder := tmp_path / "model").mkdir()
    tokenizer.save(folder / "tokenizer.json")
    (folder / "config.json").write_text(json.dumps({"model_type": "model2vec"}))
    with pytest.raises(ModelError, match=r"has no model\.safetensors.*Set static_model to"):
        paused.configure(static_model=str(folder.rename(tmp_path / "incomplete")))
    tensors = {"embeddings": np.eye(3, dtype=np.float16), "mapping": np.array([0, 1, 2, 1, 2])}
    (tmp_path / "incomplete").rename(folder)
    save_file(tensors | {"weights": np.array([0.0, 1, 1, 1, 1])}, folder / "model.safetensors")
    add_files(NOTES)

    paused.configure(static_model=str(folder))
    assert best_texts(paused, ["left", "right"]) == list(NOTES.values())[:2]
    paused.configure(static_model="none")
    assert paused.search("puppy", mode="semantic").mode == "text"


@pytest.mark.sqlite_only
def test_a_search_does_not_wait_for_the_first_download(paused, folder, monkeypatch):
    began, downloaded, locate = threading.Event(), threading.Event(), files.locate_encoder
    monkeypatch.setattr("treeshelf.providers.models._MAX_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(
        files, "locate_encoder", lambda name: began.set() or (downloaded.wait(60) and locate(name))
    )
    (folder / "1.md").write_text(NOTES["1.md"])
    job = paused.submit(folder)
    try:
        assert began.wait(60)
        hits = paused.search("puppy")
    finally:
        downloaded.set()
    assert ([hit.text for hit in hits], hits.mode) == ([NOTES["1.md"]], "text")
    assert "is being fetched" in hits.notice
    paused.wait(job.job_id)
    assert best_texts(paused, QUERIES[:1]) == [NOTES["1.md"]]

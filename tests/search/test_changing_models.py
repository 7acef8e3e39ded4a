"""Hosted embedders in a library, and going from one model to another."""

import threading

import pytest
from support import provider_wire
from support.providers import Fault

from treeshelf import Library, ModelError
from treeshelf.storage import tasks

FILES = {f"{n}.md": text for n, text in enumerate(["Oak gates.", "Iron paddles.", "Stone weirs."])}


def best(library, query):
    hits = library.search(query, mode="semantic")
    return hits[0].text, round(hits[0].vector_score, 1), hits.notice


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "name", ["venice", "openai", "voyage", "gemini:m", "ollama:m", "compatible:m"]
)
def test_each_provider_embeds_a_library(provider, library, add_files, name):
    library.configure(embed=True, embedding_model=name)
    provider.faults.extend([Fault(429), Fault(503)])
    assert [document.embedded_count for document in add_files(FILES)] == [1, 1, 1]
    assert best(library, "iron paddles") == ("Iron paddles.", 1, None)


def test_search_keeps_to_the_old_vectors_until_the_new_are_all_made(
    provider, library, add_files, folder, monkeypatch
):
    library.configure(embed=True, embedding_model="openai:old")
    before = add_files(FILES)
    reached, proceed, plain = threading.Event(), threading.Event(), provider_wire.embeddings

    def embeddings(call, vectors):
        """The new model has a space of its own, and holds back one passage."""
        if call.body["model"] == "old":
            return plain(call, vectors)
        if "Stone weirs." in call.body["input"][0]:
            reached.set()
            proceed.wait(60)
        return plain(call, [[0, *reversed(vector)] for vector in vectors])

    monkeypatch.setattr(provider_wire, "embeddings", embeddings)
    monkeypatch.setattr(tasks, "_BATCH_FILES", 1)
    for name in FILES:
        (folder / name).unlink()

    job = library.configure(embedding_model="openai:new")
    try:
        assert reached.wait(60)
        notice = "Searched with openai:old until the vectors of openai:new are ready."
        assert [best(library, text) for text in FILES.values()] == [
            (text, 1, notice) for text in FILES.values()
        ]
    finally:
        proceed.set()
    library.wait(job.job_id)

    assert [best(library, text) for text in FILES.values()] == [
        (text, 1, None) for text in FILES.values()
    ]
    assert provider.posts[-1].body["model"] == "new"
    assert [library.document(d.id).revision for d in before] == [d.revision for d in before]


def test_a_provider_that_fails_leaves_keywords_and_is_made_good_later(provider, library, add_files):
    library.configure(embed=True, embedding_model="openai")
    provider.faults.append(Fault(401, "Incorrect API key"))
    (document,) = add_files({"a.md": "Oak gates."})

    hits = library.search("gates")

    assert (document.status, document.embedded_count) == ("ready", 0)
    assert ([hit.text for hit in hits], hits.mode) == (["Oak gates."], "text")
    assert "Searched by keyword only." in hits.notice
    assert "key" in hits.notice.removeprefix("Searched by keyword only.")
    assert add_files({"a.md": "Oak gates."})[0].embedded_count == 1
    assert library.search("gates").mode == "hybrid"
    provider.faults.append(Fault(402, "Insufficient balance"))
    assert library.search("gates").mode == "text"


@pytest.mark.sqlite_only
def test_a_model_that_does_not_answer_is_not_taken(provider, library, library_location):
    provider.faults.append(Fault(404, "No such model"))
    with pytest.raises(ModelError, match="No such model"):
        library.configure(embedding_model="openai:unknown")
    with Library(library_location) as reopened:
        assert reopened.settings().embedding_model.endswith("MiniLM-L6-v2")


def test_passages_without_vectors_are_still_found(provider, library, add_files, tmp_path):
    library.configure(embed=True, embedding_model="openai")
    add_files(FILES)
    (path := tmp_path / "late.md").write_text("Brick bridges.")
    library.add(path, embed=False)

    hits = library.search("brick bridges")

    assert (hits[0].text, hits[0].vector_score) == ("Brick bridges.", None)
    assert hits.notice.startswith("1 of 4 passages have no vectors")

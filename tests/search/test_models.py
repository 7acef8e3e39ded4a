"""Local models: by name, from a folder, in other languages, and when they cannot be had."""

import shutil

import numpy as np
import pytest
from support.pdfs import prose

from treeshelf import Library, ModelError, Settings
from treeshelf.providers.base import TitledText
from treeshelf.providers.local.files import locate_encoder
from treeshelf.providers.local.models import LocalEmbedder, LocalReranker

pytestmark = pytest.mark.sqlite_only

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NOTES = {
    "1.md": "The veterinarian gave the puppy an injection against rabies.",
    "2.md": "Bake the loaf in a hot oven until the crust is brown.",
}
FOREIGN = {
    "1.md": "Der Tierarzt hat den Welpen gegen Tollwut geimpft, und er ist gesund.",
    "2.md": "把面包放进烤箱，烤四十分钟。",
    "3.md": "Le train pour Paris part de la gare à huit heures.",
}


@pytest.fixture
def model_folder(tmp_path):
    """The default model's files, which a test may take away."""
    source = locate_encoder(Settings().embedding_model)
    return shutil.copytree(
        source, tmp_path / "model", copy_function=lambda a, b: (tmp_path / b).symlink_to(a)
    )


def test_a_model_from_a_folder(library, add_files, model_folder):
    library.configure(embed=True, embedding_model=str(model_folder))
    add_files(NOTES)
    hits = library.search("dog vaccination", mode="semantic")
    assert (hits[0].text, hits.notice) == (NOTES["1.md"], None)


def test_a_vocabulary_file_reads_as_the_tokenizer_does(model_folder):
    query = "Héllo, unbelievable [SEP] world!"
    expected = LocalEmbedder(str(model_folder)).embed_query(query)
    (model_folder / "tokenizer.json").unlink()
    assert np.array_equal(LocalEmbedder(str(model_folder)).embed_query(query), expected)


def test_the_multilingual_model_searches_across_languages(library, add_files):
    library.configure(embed=True, rerank=True, embedding_model=MULTILINGUAL, static_model="none")
    add_files(FOREIGN)
    queries = ["dog vaccination", "Wie backt man das Brot?", "火车什么时候出发？"]
    assert [library.search(query)[0].text for query in queries] == list(FOREIGN.values())


@pytest.mark.parametrize("query", ["Wie wird das Brot im Ofen gebacken?", "Brot backen"])
def test_the_english_reranker_keeps_what_another_language_finds(library, add_files, query):
    library.configure(embed=True, rerank=True, embedding_model=MULTILINGUAL, static_model="none")
    add_files(NOTES)
    assert library.search(query)[0].text == NOTES["2.md"]


def test_english_models_leave_other_languages_to_their_keywords(library, add_files):
    library.configure(embed=True, rerank=True)
    add_files(
        FOREIGN | {"4.md": "面包店早上开门。", "5.md": "Der Tierarzt ist nicht in der Stadt."}
    )
    for query in ["烤面包", "Wer hat den Welpen beim Tierarzt geimpft?"]:
        hybrid, text = (library.search(query, mode=mode) for mode in ("hybrid", "text"))
        assert len(text) == 2
        assert [hit.text for hit in hybrid] == [hit.text for hit in text]
        assert {(hit.vector_score, hit.rerank_score) for hit in hybrid} == {(None, None)}


def test_the_end_of_a_long_passage_is_embedded(library, add_files):
    library.configure(embed=True, passage_tokens=2_000)
    ending = " ".join([NOTES["1.md"], "Dogs need their shots from the vet every year."] * 6)
    (long, _) = add_files({"1.md": f"{prose(1, 50)} {ending}", "2.md": NOTES["2.md"]})

    hits = library.search("canine vaccination", mode="semantic")

    assert (long.chunk_count, hits[0].doc_id) == (1, long.id)
    assert hits[0].token_count > 800


def test_the_end_of_a_long_passage_is_reranked():
    filler = prose(1, 45)
    passages = [
        TitledText("", filler),
        TitledText("", f"{filler} The safety valve opens at 3.5 bar."),
    ]
    reranker = LocalReranker(Settings().reranker_model)
    without, with_answer = reranker.score("When does the safety valve open?", passages)
    assert with_answer > without + 5


def test_without_its_model_a_search_is_by_keyword_and_says_so(
    library, library_location, add_files, model_folder
):
    library.configure(embed=True, embedding_model=str(model_folder))
    add_files(NOTES)
    shutil.rmtree(model_folder)

    with Library(library_location) as reopened:
        (late,) = reopened.add(_note(model_folder.parent / "late.md"))
        hits = reopened.search("rabies", mode="semantic")

    assert (late.status, late.embedded_count) == ("ready", 0)
    assert ([hit.text for hit in hits], hits.mode) == ([NOTES["1.md"]], "text")
    assert hits.notice.startswith(f"Searched by keyword only. The model folder {model_folder}")


@pytest.mark.parametrize("setting", ["embedding_model", "reranker_model"])
def test_a_folder_without_a_model_is_refused(library, tmp_path, setting):
    before = library.settings()
    with pytest.raises(ModelError, match=r"could not be loaded.*Choose a BERT-family"):
        library.configure(**{setting: str(tmp_path)})
    assert library.settings() == before


def _note(path):
    path.write_text("A later note.")
    return path

"""`treeshelf eval` and `treeshelf search`."""

import json
import sys

import pytest
from support.pdfs import write_pdf

from treeshelf.cli import main

pytestmark = pytest.mark.sqlite_only

QUESTIONS = [
    {"question": "safety valve", "evidence": [{"doc": "Boiler.md", "text": "The safety valve"}]},
    {"question": "forty minutes oven", "evidence": [{"doc": "Dog.md"}, {"doc": "Boiler.md"}]},
    {"question": "crust", "evidence": [{"doc": "Kitchen/Bread.md", "text": "Knead flour, water"}]},
    {"question": "forty minutes oven", "evidence": [{"doc": "Dog.md"}], "within": "Dog.md"},
]


@pytest.fixture
def treeshelf(library, monkeypatch, capfd):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["treeshelf", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        sys.stdout.flush()
        return stop.value.code, *capfd.readouterr()

    return run


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "questions.jsonl").write_text(
        "".join(f"{json.dumps(question)}\r\n" for question in QUESTIONS), "utf-8-sig"
    )
    return path


def test_the_figures_and_the_misses(treeshelf, library, household, file):
    status, out, _ = treeshelf("eval", file, "--mode", "text", "--json")

    (scores,) = json.loads(out)["search"]
    assert status == 0
    assert (scores["hit_at_k"], scores["recall_at_k"]) == (3 / 4, (1 + 0.5 + 0 + 1) / 4)
    assert scores["mrr"] == (1 + 0.5 + 0 + 1) / 4
    assert 0 < scores["p50_ms"] <= scores["p95_ms"]
    assert [(miss["question"], miss["missing"][0]["doc"]) for miss in scores["misses"]] == [
        ("forty minutes oven", household[0]),
        ("crust", household[1]),
    ]
    assert library.retrievals() == []


def test_the_table_has_every_mode_and_says_which_lacked_vectors(treeshelf, household, file):
    _, out, err = treeshelf("eval", file, "--top-k", 1)

    assert [line.split()[:5] for line in out.splitlines()[-4:]] == [
        ["MODE", "QUESTIONS", "HIT@1", "RECALL@1", "MRR"],
        *([mode, "4", "0.500", "0.500", "0.500"] for mode in ("text", "semantic", "hybrid")),
    ]
    assert "  crust\n    Books/Home/Kitchen/Bread.md: Knead flour, water\n" in out
    assert "semantic: Searched by keyword only." in err


def test_evidence_by_page_in_a_json_array(treeshelf, library, folder, file):
    library.add(write_pdf(folder / "garden.pdf", ["Sow the beans.", "Pick the apples."]))
    asked = [{"question": "apples", "evidence": [{"doc": "garden.pdf", "page": n}]} for n in (1, 2)]
    file.write_text(json.dumps(asked, indent=2))

    (scores,) = json.loads(treeshelf("eval", file, "--mode", "text", "--json")[1])["search"]

    assert [miss["missing"][0]["page"] for miss in scores["misses"]] == [1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{not json", "Line 2 of"),
        ('{"question": "q", "evidence": [{"doc": "Lost.md"}]}', "no document has"),
        ('{"question": "q", "evidence": []}', "no question with evidence"),
    ],
)
def test_a_bad_file_is_explained(treeshelf, file, line, cause):
    file.write_text(f"\n{line}\n")
    status, out, err = treeshelf("eval", file)
    assert (status, out) == (2, "")
    assert cause in " ".join(err.split())


def test_search_shows_where_and_why(treeshelf, household):
    status, out, err = treeshelf("search", "safety", "valve", "--doc", "Boiler")

    place, excerpt, why = out.strip().splitlines()
    assert (status, place) == (0, "1. Boiler > Pressure")
    assert excerpt.startswith("   The safety valve opens")
    assert "(keyword 0." in why
    assert "Searched by keyword only." in err
    assert "Nothing was found" in treeshelf("search", "valve", "--folder", "Books/Homeopathy")[2]

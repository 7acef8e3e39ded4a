"""Highlights and notes: making them, finding them, and keeping them on their own words."""

import random
from contextlib import suppress

import pytest
from support.providers import ProviderServer
from support.trees import GUIDE, add_text, found, passage, section

from treeshelf import InvalidRequestError, Library, NotFoundError
from treeshelf.search.request import SearchRequest
from treeshelf.services.access import Caller

PHRASES = ["the oak gate", "a balance beam", "the lower paddle"]
NAMES = ["Ash", "Birch", "Cedar", "Elder", "Fir", "Gorse", "Hazel", "Ivy", "Larch", "Maple", "Yew"]
ENDINGS = ["leaks at night", "was painted in spring", "needs grease", "held in the flood"]


def marked(library, annotation):
    """The text of the annotation's nodes, with its words in brackets."""
    (current,) = (each for each in library.annotations() if each.id == annotation.id)
    assert current.orphaned == (not current.ranges) == (not current.locations)
    texts = []
    for part in current.ranges:
        node = library.resolve(part.node_id)
        text = node.passage.text if node.passage else node.section.title
        texts.append(f"{text[: part.start]}[{text[part.start : part.end]}]{text[part.end :]}")
    return " ".join(texts) or None


def test_a_note_is_listed_found_changed_and_exported(library, guide, tmp_path):
    weirs, gates = (passage(library, guide, words) for words in ("flood", "Oak"))
    plain = library.annotate(weirs.chunk_id, "river is in flood.")
    noted = library.annotate(gates.chunk_id, "twenty-five years", note="Ask Zoë", color="#2ea8e5")
    assert (noted.doc_id, noted.chunk_id, noted.color) == (guide, gates.chunk_id, "blue")
    assert noted.locations[0].lines == gates.locations[0].lines
    assert library.annotations() == library.annotations(guide) == [noted, plain]
    assert library.annotations(query="ZOE twenty") == [noted]
    assert found(library, "zoe") == [gates.text]
    assert library.history(guide) == []

    changed = library.update_annotation(noted.id, note="# Elm <b>too</b>\nSecond")
    assert (changed.color, found(library, "zoe"), found(library, "elm")) == (
        "blue",
        [],
        [gates.text],
    )
    link = f"https://shelf.example/?doc={guide}&annotation={noted.id}"
    exported = library.export_annotations(base_url="https://shelf.example").decode()
    assert exported.startswith(
        f"# Lock Guide\n\n## Gates\n\n> twenty-five years\n>\n> ([open](<{link}>), blue)\n\n"
        "\\# Elm \\<b>too\\</b>\n\nSecond\n"
    )

    library.backup(tmp_path / "backup.zip")
    with Library(tmp_path / "restored") as restored:
        restored.restore_backup(tmp_path / "backup.zip")
        assert restored.annotations() == [changed, plain]
    library.remove(guide)
    assert library.annotations() == []
    library.restore(guide)
    assert library.annotations() == [changed, plain]

    library.edit(gates.chunk_id, excluded=True)
    assert found(library, "elm") == []
    library.undo(guide)
    library.remove_annotation(noted.id)
    assert (library.annotations(), found(library, "elm")) == ([plain], [])


def test_only_its_owner_finds_a_passage_by_a_note(library, source, monkeypatch):
    with ProviderServer() as server:
        server.use(monkeypatch)
        with Library(library.location) as own:
            own.configure(embed=True, embedding_model="openai:text-embedding-3-small")
            guide = add_text(own, source).id
            gates, agent = passage(own, guide, "Oak"), own.scoped
            guest = own.as_user(own.user_id)
            guest.caller = Caller(own.user_id, "token")

            def ask_as_others():
                queries = ("quokka", "quoka gates", '"red quokka"', "gates -quokka")
                requests = [(query, mode) for query in queries for mode in ("text", "hybrid")]
                return [
                    (agent.search(SearchRequest(*each), None), guest.search(each[0], mode=each[1]))
                    for each in requests
                ]

            before = ask_as_others()
            server.calls.clear()
            own.annotate(gates.chunk_id, "Oak", note="The red quokkas of Gatos")
            own.annotate(section(own, guide, "Gates").id, "Gates", note="Ask the numbat")
            assert ask_as_others() == before
            own.edit(gates.chunk_id, text=f"{gates.text} They creak.")
            sent = " ".join(text for call in server.calls for text in call.body["input"])
            assert ("creak" in sent, "Gatos" in sent, "numbat" in sent) == (True, False, False)

            for query in ("quokka", '"red quokkas"', "numbat", "Gatos", "wombat OR numbat"):
                hit = own.search(query)[0]
                assert hit.chunk_id == gates.chunk_id, query
                assert "your note on it matches" in hit.reasons
            for query in ('"quokkas red"', "quokka -red", "quokka -oak", "quokka type:pdf"):
                assert found(own, query) == [], query
            assert found(own, "quokka", section_id=section(own, guide, "Weirs").id) == []


@pytest.mark.sqlite_only
def test_an_option_in_a_query_finds_only_the_notes_that_have_it(library, source):
    doc_id = add_text(library, source, "# A\n\nRun ls -la here.\n\n# B\n\nOak.\n\n# C\n\nElm.").id
    for word, note in ("Oak", "Check this"), ("Elm", "Try ls -la"):
        library.annotate(passage(library, doc_id, word).chunk_id, word, note=note)

    for query in ("-la", "ls -la"):
        assert sorted(found(library, query)) == ["Elm.", "Run ls -la here."]


@pytest.mark.sqlite_only
def test_bad_requests_and_other_users_change_nothing(library, guide, tmp_path):
    gates = passage(library, guide, "Oak").chunk_id
    mine = library.annotate(gates, "Oak", note="xylophone")
    for quote, color, message in [
        ("Keep well away", None, "is not in the text"),
        (" … ", None, "has no words"),
        ("Oak", "mauve", "Give one of yellow"),
    ]:
        with pytest.raises(InvalidRequestError, match=message):
            library.annotate(gates, quote, color=color)
    other = library.as_user("other")
    for call in (
        lambda: other.annotate(gates, "Oak"),
        lambda: other.annotations(guide),
        lambda: other.update_annotation(mine.id, note="theirs"),
        lambda: other.remove_annotation(mine.id),
    ):
        with pytest.raises(NotFoundError):
            call()
    assert (other.annotations(), library.annotations()) == ([], [mine])

    assert found(library, "xylophone")
    library.remove(guide)
    library.empty_trash()
    files = [path for path in (tmp_path / "library").rglob("*") if path.is_file()]
    assert not [path for path in files if b"xylophone" in path.read_bytes()]


@pytest.mark.sqlite_only
def test_a_selection_is_found_as_a_viewer_has_it(library, folder):
    text = (
        "# Log\n\nThe first office was cold.[^1] The first office was warm.\n\n"
        "## Later\n\nIt closed in 1904, “for good”.\n\n"
        "# 水閘\n\n水門は古い。水門は新しい。\n\n[^1]: A note."
    )
    doc = add_text(library, folder / "log.md", text).id

    def select(quote, **context):
        return marked(library, library.annotate(doc, quote, **context))

    assert "cold.[1] The [first office] was warm." in select("ﬁrst of-\nﬁce", after=" was warm")
    assert "was [cold.[1] The] first" in select("cold.* The", before="office was ")
    assert "古い。[水門]は新" in select("水門", before="は古い。")
    across = select("was warm. Later It closed in 1904, “for good”.")
    assert "[was warm." in across
    assert library.annotate(doc, "Later").path[1:] == ["Log", "Later"]
    assert across.endswith("[Later] [It closed in 1904, “for good”.]")


@pytest.mark.sqlite_only
def test_small_changes_are_followed_and_others_orphan(library, guide, source):
    gates = passage(library, guide, "Oak")
    annotation = library.annotate(gates.chunk_id, "last for twenty-five years", note="Check")
    library.edit(gates.chunk_id, text="Good oak gates last for twentyfive yaers, they say.")
    assert "gates [last for twentyfive yaers]," in marked(library, annotation)
    assert library.annotations()[0].first_quote == annotation.quote
    library.edit(gates.chunk_id, text="Oak gates rot quickly.")
    (orphan,) = library.annotations()
    assert (orphan.orphaned, orphan.quote, orphan.note) == (True, annotation.quote, "Check")
    library.undo(guide)
    library.undo(guide)
    assert library.annotations() == [annotation]

    add_text(library, source, GUIDE.replace("Oak gates last", "Steel ones are good"))
    assert marked(library, annotation) is None
    library.restore_edition(guide, library.editions(guide)[-1].id)
    assert marked(library, annotation) == "Oak gates [last for twenty-five years] in fresh water."


@pytest.mark.sqlite_only
@pytest.mark.parametrize("kept", ["Gates", "Weirs"])
def test_a_repeated_sentence_or_a_similar_row_is_another(library, source, kept):
    def write(*titles):
        bodies = {
            title: f"Wear a life jacket at all times.\n\n- Lock {n} is ninety feet long and deep"
            for n, title in enumerate(["Gates", "Weirs"])
            if title in titles
        }
        parts = (f"# {title}\n\n{bodies.get(title, 'See above.')}" for title in ["Gates", "Weirs"])
        return add_text(library, source, "\n\n".join(parts)).id

    doc = write("Gates", "Weirs")
    first = library.passages(doc)[0].chunk_id
    library.annotate(first, "Wear a life jacket at all times.")
    library.annotate(first, "Lock 0 is ninety feet long and deep")
    write(kept)
    assert [each.orphaned for each in library.annotations()] == [kept != "Gates"] * 2
    assert {each.path[-1] for each in library.annotations()} == {"Gates"}


def sentences_of(rng):
    """Distinct sentences that share their phrases, at their starts and in their middles."""
    forms = ["{0} says {1} {2}.", "Now {1} by {0} {2}."]
    names = [first + second for first in NAMES for second in ("ford", "wick", "by", "ton")]
    for name in rng.sample(names, len(names)):
        yield rng.choice(forms).format(name, rng.choice(PHRASES), rng.choice(ENDINGS))


def change_at_random(rng, library, doc, sentences):
    target = rng.choice(library.passages(doc))
    own = [f"{each.strip()}." for each in target.text.split(".")[:-1]]
    match rng.choice(["delete", "delete", "insert", "split", "join", "move", "undo"]):
        case "delete" if len(own) > 1:
            own.pop(rng.randrange(len(own)))
            library.edit(target.chunk_id, text=" ".join(own))
        case "insert":
            own.insert(rng.randrange(len(own) + 1), next(sentences))
            library.edit(target.chunk_id, text=" ".join(own))
        case "split":
            library.split_passage(target.chunk_id, target.text.index(rng.choice(own)))
        case "join":
            library.join_passages(target.chunk_id)
        case "move":
            library.move(target.chunk_id, parent_id=section(library, doc, rng.choice("ABC")).id)
        case "undo":
            library.undo(doc)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("seed", range(4))
def test_a_highlight_stays_in_its_sentence_or_is_orphaned(library, source, seed):
    rng = random.Random(seed)
    sentences = sentences_of(rng)
    parts = {title: [next(sentences) for _ in range(6)] for title in "ABC"}

    def import_edition():
        text = "\n\n".join(f"# {title}\n\n{' '.join(body)}" for title, body in parts.items())
        return add_text(library, source, text, passage_tokens=rng.choice([32, 60, 200])).id

    doc, expected = import_edition(), {}
    for sentence in rng.sample([each for body in parts.values() for each in body], 8):
        (phrase,) = (each for each in PHRASES if each in sentence)
        before, after = sentence.split(phrase)
        annotation = library.annotate(doc, phrase, before=before, after=after)
        expected[annotation.id] = (annotation, sentence, f"{before}[{phrase}]{after}")

    gone = set()
    for step in range(12):
        if step < 3:
            one, other = (rng.choice(list(parts.values())) for _ in range(2))
            one.pop(rng.randrange(len(one)))
            other.insert(rng.randrange(len(other) + 1), next(sentences))
            import_edition()
        else:
            with suppress(InvalidRequestError):
                change_at_random(rng, library, doc, sentences)
        text = library.text(doc)
        for annotation, sentence, wanted in expected.values():
            shown = marked(library, annotation)
            if sentence not in text:
                gone.add(sentence)
                assert shown is None
            elif shown or sentence not in gone:
                assert wanted in (shown or "")


@pytest.mark.sqlite_only
def test_highlights_follow_files_that_are_swapped(library, folder):
    other = "# Tolls\n\nEvery barge pays three shillings to the keeper before it may pass."
    (folder / "a.md").write_text(GUIDE)
    (folder / "b.md").write_text(other)
    annotation = library.annotate(library.add(folder)[0].id, "fresh water")
    (folder / "a.md").write_text(other.replace("three", "four"))
    (folder / "b.md").write_text(GUIDE.replace("black", "green"))
    library.add(folder)
    assert "in [fresh water]." in marked(library, annotation)

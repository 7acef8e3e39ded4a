"""Facets, folders, saved searches and changes in bulk."""

import io

import pytest

from treeshelf import InvalidRequestError, NotFoundError


def counts(facets):
    return {each.value: each.count for each in facets}


def test_many_documents_are_counted_tagged_moved_and_removed(library):
    names = ("A/x.md", "A/Deep/y.md", "B/x.md", "z.txt")
    job = library.wait(library.upload((name, io.BytesIO(name.encode())) for name in names).job_id)
    ids = ax, ay, bx, z = [file.id for file in job.files]
    library.update(ax, authors=["Ada Lovelace", "曹雪芹"], year=1843, tags=["Maths/Notes"])
    library.update(bx, authors=["Ada Lovelace"], year=1850, tags=["old"])

    assert library.tag([ay, bx], add=["maths"], remove=["OLD"]) == 2
    library.create_folder("A/Empty")

    facets = library.facets()
    assert counts(facets.authors) == {"Ada Lovelace": 2, "曹雪芹": 1}
    assert list(counts(facets.years)) == ["1850", "1843"]
    assert counts(facets.types) == {"markdown": 3, "text": 1}
    assert counts(facets.folders) == {"A": 2, "B": 1}
    assert sorted(counts(facets.tags).values()) == [1, 3]
    for tag in facets.tags:
        assert len(library.documents(query=f'tag:"{tag.value}"')) == tag.count
    assert counts(library.facets("tag:maths", folder="A").folders) == {"A/Deep": 1, "A/Empty": 0}

    library.move_folder("A/Empty", "C")
    assert library.move_documents([ax, bx], "C") == 2
    assert [each.library_path for each in library.documents(query="in:C")] == [
        "C/x (2).md",
        "C/x.md",
    ]
    with pytest.raises(InvalidRequestError, match="holds documents"):
        library.remove_folder("C")
    for change in (library.remove, lambda doc_ids: library.tag(doc_ids, add=["half"])):
        with pytest.raises(NotFoundError):
            change([z, "unknown"])
    assert (library.trash(), library.document(z).tags) == ([], [])
    library.remove(z)
    library.remove(ids[:3])
    assert counts(library.facets().folders) == {"C": 0}
    library.remove_folder("C")
    assert library.facets().folders == []


def test_saved_searches_belong_to_their_user(library):
    library.save_search("To read", "tag:old")
    library.save_search(" To  read", 'tag:"to read"')

    assert [(s.name, s.query) for s in library.saved_searches()] == [("To read", 'tag:"to read"')]
    with pytest.raises(NotFoundError):
        library.as_user("other").remove_search("To read")
    library.remove_search("To read")
    assert library.saved_searches() == []

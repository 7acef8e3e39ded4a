"""The same small library as each released format stored it. Add an archive for each new format."""

import shutil
from pathlib import Path

import pytest
from support.trees import found, shape

from treeshelf import Library

ARCHIVES = sorted(Path(__file__).with_name("released").glob("format-*.zip"))


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.stem)
def test_a_released_library_opens_whole(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "shelf")

    with Library(tmp_path / "shelf") as library:
        (guide,) = library.documents()
        assert shape(library, guide.id) == ["Gates", " Paddles", "Beams", "Floods"]
        assert library.outline(guide.id)[-1].keywords == ["spate"]
        assert found(library, "steel") == ["Steel gates rust."]
        assert [conflict.mine for conflict in library.conflicts(guide.id)] == ["Wind with care."]
        assert guide.embedded_count == guide.chunk_count == 4
        assert "Oak gates" in library.original(guide.id).read_text()
        assert [document.title for document in library.trash()] == ["Old"]
        assert found(library.as_user("guest"), "boat") == ["The guest's boat."]
        assert library.check() == []

        library.redo(guide.id)
        assert found(library, "lent") == ["Lent out."]

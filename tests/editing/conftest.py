import pytest
from support.trees import add_text


@pytest.fixture
def source(folder):
    return folder / "guide.md"


@pytest.fixture
def guide(library, source):
    """The id of `GUIDE`, imported from `source`."""
    return add_text(library, source).id

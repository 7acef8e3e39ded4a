from functools import partial

import pytest
from support.reading import read_content


@pytest.fixture
def read_file(tmp_path):
    """Call with a file name and its content; keywords set the charset and the limits."""
    return partial(read_content, tmp_path)

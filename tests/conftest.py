import os

import pytest

from treeshelf import Library


@pytest.fixture(autouse=True)
def _own_configuration(monkeypatch, tmp_path):
    """No test reads the configuration or the library of whoever runs it."""
    for name in [name for name in os.environ if name.startswith("TREESHELF_")]:
        if not name.startswith("TREESHELF_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TREESHELF_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("TREESHELF_LIBRARY", str(tmp_path / "library"))


@pytest.fixture
def library(tmp_path):
    """An empty library that loads no model unless a test asks for one."""
    with Library(tmp_path / "library") as opened:
        opened.configure(embed=False, rerank=False)
        yield opened


@pytest.fixture
def folder(tmp_path):
    (books := tmp_path / "Books").mkdir()
    return books

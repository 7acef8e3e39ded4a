"""Telling a damaged keyword index from other failures."""

from collections.abc import Iterator
from contextlib import contextmanager


class DamagedIndexError(Exception):
    """The index's files could not be read or written."""


@contextmanager
def reporting_damage() -> Iterator[None]:
    """Tantivy raises `ValueError` for some bad files and panics on others."""
    try:
        yield
    except BaseException as error:
        if type(error) is ValueError or type(error).__name__ == "PanicException":
            raise DamagedIndexError(str(error)) from error
        raise

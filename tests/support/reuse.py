"""What one test's library hands on to the next, since making it anew takes most of a test."""

import os
import sys
import threading
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from sqlalchemy import create_engine

from treeshelf.ingest import process_pool
from treeshelf.storage import database

_MAX_IDLE = 4
# These change with each test. A parser is sent its configuration, and reads none of them.
_UNREAD_VARIABLES = ("TREESHELF_", "PYTEST_", "PGPASSWORD")


def _inherited():
    """All that a new process would take from this one."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith(_UNREAD_VARIABLES)}
    return variables, sys.executable, list(sys.path), Path.cwd()


@contextmanager
def reusing_parsers():
    """A library gets an earlier library's idle process, if a new one would have started alike."""
    idle, lock, real = [], threading.Lock(), process_pool._Child

    class Child(real):
        def __init__(self):
            super().__init__()
            self.inherited, self.is_sound = _inherited(), True

        def call(self, *arguments):
            self.is_sound = False
            reply = super().call(*arguments)
            self.is_sound = True
            return reply

        def kill(self):
            self.inherited = None
            super().kill()

        def close(self):
            if not (self.is_sound and self.inherited):
                super().close()
                return
            with lock:
                idle.append(self)
                if len(idle) > _MAX_IDLE:
                    real.close(idle.pop(0))

    def take():
        with lock:
            for child in reversed(idle):
                if child.inherited == _inherited():
                    idle.remove(child)
                    return child
        return Child()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(process_pool, "_Child", take)
        yield
    for child in idle:
        real.close(child)


class _CompiledStatements(dict):
    """SQLAlchemy's key begins with the engine's own dialect, for which its name stands here."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


@contextmanager
def reusing_compiled_sql():
    options = {"compiled_cache": _CompiledStatements()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "create_engine", partial(create_engine, execution_options=options))
        yield

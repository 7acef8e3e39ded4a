"""Plays Windows, which refuses to replace or delete a file that is open."""

import os
from pathlib import Path


def hold(monkeypatch, is_held):
    def refusing(name):
        real = getattr(os, name)

        def call(*paths, **options):
            if any(is_held(Path(path)) for path in paths):
                raise PermissionError(13, "Access is denied")
            return real(*paths, **options)

        monkeypatch.setattr(os, name, call)

    refusing("replace")
    refusing("unlink")

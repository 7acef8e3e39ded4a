"""The product as users install it: from git, as a wheel, and run outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx2
import pytest
from support.serving import address_of, eventually, server_link
from support.trees import GUIDE

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


@pytest.fixture
def repository(tmp_path):
    """A git repository of the files that are not ignored, so with no build output."""
    copy = tmp_path / "repository"
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (("init", "-q"), ("add", "."), (*author, "commit", "-qm", "Copy")):
        run("git", *step, cwd=copy)
    return copy


def test_a_wheel_built_from_git_serves_a_folder(repository, tmp_path, folder, library, monkeypatch):
    pip = (sys.executable, "-m", "pip", "--quiet")
    run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+{repository.as_uri()}")
    shutil.rmtree(repository)
    run(sys.executable, "-m", "venv", "--without-pip", home := tmp_path / "venv")
    python = home / "bin/python"
    run(*pip, "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl"))
    # The dependencies are borrowed from this environment, without its link to the checkout.
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    (models,) = home.glob("lib/*/site-packages/treeshelf_ocr_models")
    assert sorted(path.suffix for path in models.iterdir()) == ["", ".md", ".onnx", ".onnx"]
    (folder / "guide.md").write_text(GUIDE)
    monkeypatch.chdir(tmp_path)
    assert run(python, "-c", "import treeshelf; print(treeshelf.__file__)").startswith(
        os.fspath(home)
    )

    with (
        server_link(library.location, folder, command=[home / "bin/treeshelf"]) as link,
        httpx2.Client(base_url=address_of(link), timeout=60, follow_redirects=True) as client,
    ):
        script = re.search(r'src="([^"]+\.js)"', client.get(link).text)[1]
        assert client.get(script).status_code == 200
        search = {"query": "surge", "mode": "text"}
        (hit,) = eventually(lambda: client.get("/api/search", params=search).json()["results"])
        assert hit["path"] == ["Lock Guide", "Gates", "Paddles"]

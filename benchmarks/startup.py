"""How soon `--help` is printed and MCP's tools are listed, and what is installed and downloaded."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

import pymupdf

RUNS = 9
ROOT = Path(__file__).parents[1]
INITIALIZE_PARAMS = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


def print_help(command: Path) -> float:
    started = time.perf_counter()
    subprocess.check_output([command, "--help"])
    return time.perf_counter() - started


def list_tools(command: Path) -> float:
    started, pipe = time.perf_counter(), subprocess.PIPE
    serve = [command, "--library", command.parents[1] / "library", "mcp"]
    with subprocess.Popen(serve, stdin=pipe, stdout=pipe, text=True) as process:
        assert process.stdout

        def send(**message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

        send(id=1, method="initialize", params=INITIALIZE_PARAMS)
        process.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/list")
        assert json.loads(process.stdout.readline())["result"]["tools"]
        return time.perf_counter() - started


def install(home: Path) -> Path:
    """The locked dependencies and a wheel, compiled as pip would. Gives the command."""
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, home], check=True)
    options = ["--quiet", "--python", home, "--compile-bytecode"]
    locked = ["--constraints", ROOT / "requirements/app.txt", ROOT]
    subprocess.run([uv, "pip", "install", *options, *locked], check=True, stdout=subprocess.DEVNULL)
    return home / "bin/treeshelf"


def megabytes(paths: Iterable[Path]) -> str:
    return f"{sum(path.stat().st_size for path in paths if path.is_file()) / 1e6:.0f} MB"


def download_for_first_answer(command: Path, scratch: Path) -> str:
    """With empty caches, add English and German text and a scan, then search and ask."""
    (folder := scratch / "documents").mkdir()
    (folder / "locks.md").write_text("# Locks\n\nThe gates of the lock are made of oak.")
    (folder / "schleusen.md").write_text("# Schleusen\n\nDie Tore der Schleuse sind aus Eiche.")
    page = pymupdf.open().new_page()
    page.insert_text((72, 72), "The ferry carried seventeen goats across the sound.")
    page.get_pixmap(dpi=200).save(folder / "ferry.png")
    hub = scratch / "hub"
    empty = {"HF_HUB_CACHE": hub, "XDG_CACHE_HOME": scratch, "TREESHELF_CONFIG": scratch / "none"}

    def run(*arguments: str | Path) -> str:
        line = [command, "--library", scratch / "library", *arguments]
        return subprocess.check_output(line, env=os.environ | empty, text=True)

    run("add", folder)
    assert "Eiche" in run("search", "Woraus sind die Tore der Schleuse?")
    assert "goats" in run("search", "Which animals were on the boat?")
    assert "seventeen" in run("ask", "How many goats did the ferry carry?")
    return megabytes(hub.glob("*/snapshots/**/*"))


def typical(measure: Callable[[Path], float], command: Path) -> str:
    return f"{median(measure(command) for _ in range(RUNS)):.2f} s"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        command = install(home := Path(scratch, "venv"))
        print("Installed:", megabytes((home / "lib").rglob("*")))
        print("Of that, models:", megabytes((home / "lib").rglob("*.onnx")))
        print("Downloaded by the first answer:", download_for_first_answer(command, Path(scratch)))
        print("--help:", typical(print_help, command))
        create = "import sys, treeshelf; treeshelf.Library(sys.argv[1]).close()"
        subprocess.run([home / "bin/python", "-c", create, home / "library"], check=True)
        print("MCP tools listed:", typical(list_tools, command))


if __name__ == "__main__":
    main()

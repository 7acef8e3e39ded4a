"""`treeshelf serve` as a subprocess, for the benchmarks that need one."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil


class Server(NamedTuple):
    api: str
    process: psutil.Popen

    def resident_mb(self) -> float:
        """With its parser processes."""
        family = [self.process, *self.process.children(recursive=True)]
        return sum(member.memory_info().rss for member in family) / 1e6


@contextmanager
def serving(library: Path, *folders: Path) -> Iterator[Server]:
    """Whatever it logs besides its address is printed at the end."""
    command = [sys.executable, "-m", "treeshelf", "--library", library, "serve", "--port", "0"]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        with (
            log.open("w") as errors,
            psutil.Popen([*command, *folders], stderr=errors, stdin=subprocess.DEVNULL) as process,
        ):
            try:
                while not (address := re.search(r"http://\S+(?=\s)", log.read_text())):
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.1)
                yield Server(f"{address[0]}/api", process)
            finally:
                process.terminate()
        print(re.sub(r"Treeshelf is at .*\n", "", log.read_text()), end="")

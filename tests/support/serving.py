"""The real command line and the real server, as subprocesses."""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

COMMAND = [sys.executable, "-m", "treeshelf"]


def eventually(check, seconds=60):
    """The first true value of `check()`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


@contextmanager
def running_server(library, *arguments, command=COMMAND):
    """Run `treeshelf serve` on a free port and give its address."""
    command = [*command, "--library", str(library), "serve", "--port", "0", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:

            def address():
                assert process.poll() is None, log.read_text()
                return re.search(r"http://\S+:\d+(?=\s)", log.read_text())

            try:
                yield eventually(address)[0]
            finally:
                process.terminate()

"""A PostgreSQL server of the test run's own, on a free loopback port."""

import itertools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.serving import eventually

MISSING = (
    "No PostgreSQL with pgvector was found. Run scripts/install-postgres, put one's pg_config on "
    "PATH, or set TREESHELF_TEST_POSTGRES to the folder that holds its bin/."
)
_USER = "shelver"
_QUICK = ("fsync=off", "full_page_writes=off", "scram_iterations=1", "unix_socket_directories=")


def find_programs():
    """The folder with `initdb` and `postgres`, or None. It looks where the install script does."""
    if os.name != "posix":
        return None
    prefix = os.environ.get("TREESHELF_TEST_POSTGRES", f"/var/tmp/treeshelf-postgres-{os.getuid()}")
    for pg_config in filter(None, map(shutil.which, (f"{prefix}/bin/pg_config", "pg_config"))):
        answer = subprocess.run([pg_config, "--bindir", "--sharedir"], capture_output=True)
        if answer.returncode == 0:
            programs, shared = map(Path, os.fsdecode(answer.stdout).splitlines())
            if (programs / "initdb").exists() and (shared / "extension/vector.control").exists():
                return programs
    return None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, port, password):
        self.port, self.password = port, password
        self._numbers = itertools.count()

    def url(self, name, user=_USER):
        return f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/{name}"

    def sql(self, statement, url=None):
        """Run a statement as the superuser, and give its rows."""
        import psycopg

        with psycopg.connect(url or self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def database(self, options=""):
        """The URL of an empty database."""
        name = f"shelf{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} STRATEGY file_copy {options}")
        try:
            yield self.url(name)
        finally:
            self.sql(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def running_postgres(programs, settings=_QUICK):
    with tempfile.TemporaryDirectory(prefix="treeshelf-postgres-") as scratch:
        server, log = Postgres(free_port(), secrets.token_hex(8)), Path(scratch, "log")
        Path(scratch, "password").write_text(server.password)
        account = _account(scratch)
        options = ["--username", _USER, "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        subprocess.run(
            [programs / "initdb", "--encoding=UTF8", "--locale=C", *options, "data"],
            check=True,
            stdout=subprocess.DEVNULL,
            **account,
        )
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(server.port)]
        command += [f"--{setting}" for setting in settings]
        with log.open("w") as output, subprocess.Popen(command, stderr=output, **account) as run:

            def is_ready():
                assert run.poll() is None, log.read_text()
                return "ready to accept connections" in log.read_text()

            try:
                eventually(is_ready)
                # Hash it anew at the cost that `settings` give: each connection pays that.
                server.sql(f"ALTER ROLE {_USER} PASSWORD '{server.password}'")
                yield server
            finally:
                run.send_signal(signal.SIGQUIT)


def _account(folder):
    """The options of a process that works in `folder`. PostgreSQL refuses to run as root."""
    options = {"cwd": folder, "env": {"PATH": os.defpath, "LC_ALL": "C"}}
    if os.geteuid() != 0:
        return options
    import pwd

    nobody = pwd.getpwnam("nobody")
    for path in (folder, *Path(folder).iterdir()):
        os.chown(path, nobody.pw_uid, nobody.pw_gid)
    return options | {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

"""Logging for the commands that keep running."""

import json
import logging
from datetime import UTC, datetime
from typing import Annotated

import typer

JsonLogs = Annotated[
    bool,
    typer.Option(
        "--json-logs",
        envvar="TREESHELF_JSON_LOGS",
        help="Log every request and import task to stderr, as a line of JSON.",
    ),
]


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def start_logging(*, as_json: bool) -> logging.Logger:
    """Returns the logger for what the command itself has to say, which is always shown."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines() if as_json else logging.Formatter("%(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("treeshelf").setLevel(logging.INFO if as_json else logging.WARNING)
    (own := logging.getLogger("treeshelf.cli")).setLevel(logging.INFO)
    return own

"""`treeshelf status`."""

from dataclasses import asdict

import typer

from treeshelf.cli.opening import open_library
from treeshelf.cli.output import Json, counted, print_json, say


def status(context: typer.Context, json: Json = False) -> None:
    """Show what the library holds, and what failed."""
    with open_library(context) as library:
        stats, location = library.stats(), library.location
        failed = [document for document in library.documents() if document.error]
        model = library.settings().embedding_model
    if json:
        print_json({"location": location, **asdict(stats)})
        return
    sizes = (counted(stats.pages, "page"), f"{stats.size_bytes / 1e6:,.1f} MB")
    lines = {
        "Library": location,
        "Documents": f"{stats.documents:,} ({', '.join(sizes)})",
        "Tree": f"{counted(stats.sections, 'section')}, {counted(stats.passages, 'passage')}",
        "Embedded": f"{stats.embedded_share:.0%} with {model}",
        "Edited": f"{stats.edited_share:.1%}, {counted(stats.conflicts, 'open conflict')}",
    }
    if stats.importing:
        lines["Importing"] = f"{stats.importing:,} (if stopped, `add` or `serve` resumes)"
    if stats.trashed:
        lines["Trash"] = counted(stats.trashed, "document")
    for name, value in lines.items():
        say((f"{name:<11}", "bold"), value)
    for document in failed:
        say((f"{'Failed':<11}", "bold red"), f"{document.library_path}: {document.error}")

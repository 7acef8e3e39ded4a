"""The command `enrich`."""

import sys
from typing import Annotated

import typer

from treeshelf.cli.arguments import find_document, open_library
from treeshelf.cli.output import Json, pluralize, print_json, print_line, print_progress, warn
from treeshelf.types import EnrichmentTask, Estimate


def enrich(
    context: typer.Context,
    task: Annotated[
        EnrichmentTask,
        typer.Argument(
            help="tree: propose headings. summaries: describe each section. "
            "ocr: read scanned pages with the vision model."
        ),
    ],
    docs: Annotated[
        list[str] | None, typer.Argument(metavar="[DOC]...", help="Default: every document.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Go ahead without asking.")] = False,
    json: Json = False,
) -> None:
    """Improve documents with a hosted model, after an estimate of the tokens.

    Without --yes or a terminal to ask in, it only prints the estimate. It resumes where it stopped.
    """
    with open_library(context) as library:
        chosen = [find_document(library, doc) for doc in docs or []]
        documents = chosen or [each for each in library.documents() if each.status == "ready"]
        estimates = [library.estimate(document.id, task) for document in documents]
        warn(_describe_estimates(estimates))
        if not yes and not (sys.stdin.isatty() and typer.confirm("Go ahead?", err=True)):
            warn("Nothing was sent. Add --yes to go ahead.")
            if json:
                print_json(estimates)
            return
        results = []
        for document, estimate in zip(documents, estimates, strict=True):
            if estimate.calls or estimate.finished_calls:
                results.append(result := library.enrich(document.id, task, progress=print_progress))
                if not json:
                    print_line((document.library_path, "bold"), f": {result.description}")
                for problem in result.problems:
                    warn(problem)
    if json:
        print_json(results)
    if any(result.problems for result in results):
        raise typer.Exit(1)


def _describe_estimates(estimates: list[Estimate]) -> str:
    if not (calls := sum(estimate.calls for estimate in estimates)):
        return "No call to the model is needed."
    return (
        f"{pluralize(calls, 'call')} to {estimates[0].model}: about "
        f"{sum(estimate.input_tokens for estimate in estimates):,} tokens in and "
        f"{sum(estimate.output_tokens for estimate in estimates):,} out."
    )

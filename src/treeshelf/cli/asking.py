"""The commands `ask`, `chat`, `conversations` and `evidence`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from treeshelf.cli.arguments import find_doc_ids, open_library, select_documents
from treeshelf.cli.exports import Overwrite, refuse_to_overwrite, save_file
from treeshelf.cli.output import (
    Json,
    StyledText,
    format_time,
    print_json,
    print_line,
    print_list,
    print_progress,
    warn,
)
from treeshelf.cli.queries import join_query
from treeshelf.document.text import collapse_spaces
from treeshelf.errors import InvalidRequestError, LimitError, NotFoundError
from treeshelf.types import AnswerEvent, Citation, Conversation, LibrarianResult

if TYPE_CHECKING:
    from treeshelf.assistant.evidence_table import EvidenceCell
    from treeshelf.library import Library

Docs = Annotated[
    list[str] | None,
    typer.Option("--doc", metavar="DOC", help="Ask only this document. Repeatable."),
]
Session = Annotated[str, typer.Option(help="Whose active documents limit it.")]

_STYLES = {"plain": "", "strong": "bold", "emphasis": "italic", "code": "cyan"}


def ask(
    context: typer.Context,
    question: Annotated[list[str], typer.Argument(metavar="QUESTION", show_default=False)],
    docs: Docs = None,
    session: Session = "default",
    json: Json = False,
) -> None:
    """Answer a question from the library, with quotes that are checked."""
    with open_library(context) as library:
        result = library.ask(
            join_query(question), doc_ids=find_doc_ids(library, docs), session_id=session
        )
        if not docs and library.active_ids(session_id=session) == []:
            warn(f"The session {session!r} has no documents left. Give --doc or another --session.")
    if result.error:
        warn(result.error)
    if json:
        print_json(result)
    else:
        _print_answer(result)


def chat(
    context: typer.Context,
    message: Annotated[str | None, typer.Argument(help="Default: each line of stdin.")] = None,
    resume: Annotated[
        bool, typer.Option("--continue", "-c", help="Go on with the latest conversation.")
    ] = False,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with this conversation.")
    ] = None,
    docs: Docs = None,
    session: Session = "default",
    json: Json = False,
) -> None:
    """Hold a conversation, in which a question can follow up the last. It is saved."""
    with open_library(context) as library:
        doc_ids = find_doc_ids(library, docs)
        if conversation or resume:
            conversation = library.conversation(conversation or _latest_conversation(library)).id
        for text in _read_messages() if message is None else [message]:
            try:
                *_, last = library.chat(
                    text, conversation_id=conversation, session_id=session, doc_ids=doc_ids
                )
            except LimitError as error:
                if message is not None or not sys.stdin.isatty():
                    raise
                warn(str(error))
                continue
            assert isinstance(last, AnswerEvent)
            conversation = last.conversation_id
            if last.result.error:
                warn(last.result.error)
            if json:
                print_json(last)
            else:
                _print_answer(last.result)
                print_line()
    if conversation and not json:
        warn(f"To go on: treeshelf chat --conversation {conversation}")


def conversations(
    context: typer.Context,
    conversation: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Print this one.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Delete it instead.")] = False,
    json: Json = False,
) -> None:
    """List the saved conversations, or print or delete one."""
    if remove and not conversation:
        raise InvalidRequestError("Give the id of the conversation to delete.")
    with open_library(context) as library:
        if not conversation:
            header, nothing = ("ID", "UPDATED", "TITLE"), "There are no conversations."
            print_list(library.conversations(), header, _list_row, json=json, if_empty=nothing)
        elif remove:
            library.remove_conversation(conversation)
        elif json:
            print_json(library.conversation(conversation))
        else:
            for turn in library.conversation(conversation).turns:
                print_line((f"> {turn.question}", "bold"), "\n")
                _print_answer(turn.result)
                print_line()


def evidence(
    context: typer.Context,
    questions: Annotated[list[str] | None, typer.Argument(metavar="[QUESTION]...")] = None,
    file: Annotated[
        Path | None, typer.Option("--questions", metavar="FILE", help="Read one from each line.")
    ] = None,
    docs: Docs = None,
    folder: Annotated[str | None, typer.Option(help="Ask the documents in this folder.")] = None,
    session: Session = "default",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the table as CSV.")
    ] = None,
    overwrite: Overwrite = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    json: Json = False,
) -> None:
    """Put each question to each document, for a table of cited answers."""
    if output:  # It is checked first, since the table may take minutes.
        _check_csv_path(output, overwrite=overwrite)
    asked = [*(questions or ()), *(_read_questions(file) if file else ())]
    with open_library(context) as library:
        doc_ids = find_doc_ids(library, docs)
        if folder:
            doc_ids = [*(doc_ids or ()), *_find_folder(library, folder)]
        table = library.evidence_table(
            asked, doc_ids=doc_ids, session_id=session, progress=print_progress
        )
    if output:
        save_file(output, table.to_csv(), overwrite=overwrite)
    if json:
        print_json(table)
    elif csv and sys.stdout.isatty():
        print_line(table.to_csv().decode("utf-8-sig").replace("\r\n", "\n"))
    elif csv:
        sys.stdout.buffer.write(table.to_csv())
    elif not output:
        for row in table.rows:
            print_line((row.doc_title, "bold underline"), (f"  {row.library_path}", "dim"))
            for cell in row.cells:
                _print_cell(cell)
            print_line()


def _latest_conversation(library: "Library") -> str:
    if not (saved := library.conversations()):
        raise NotFoundError("There is no conversation to go on with. Leave out --continue.")
    return saved[0].id


def _read_messages() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from filter(None, map(str.strip, sys.stdin))
        return
    with suppress(ImportError):  # It gives `input` line editing, where the platform has it.
        import readline  # noqa: F401
    warn("Ask a question. An empty line ends the conversation.")
    with suppress(EOFError, KeyboardInterrupt):
        while text := input("> ").strip():
            yield text


def _read_questions(file: Path) -> list[str]:
    from treeshelf.formats.decoding import decode

    try:
        return decode(file.read_bytes()).splitlines()
    except OSError as error:
        raise InvalidRequestError(f"{file} cannot be read: {error.strerror}.") from error


def _find_folder(library: "Library", folder: str) -> list[str]:
    from treeshelf.document.paths import clean_path

    prefix = f"{clean_path(folder)}/".casefold()
    named = select_documents(library, contains=prefix)
    found = [d.id for d in named if d.library_path.casefold().startswith(prefix)]
    if not found:
        raise NotFoundError(f"No document is in {folder!r}. `treeshelf list` shows the paths.")
    return found


def _check_csv_path(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() != ".csv":
        raise InvalidRequestError(f"Give a name that ends in .csv, not {path.name}.")
    if not path.parent.is_dir():
        raise InvalidRequestError(f"There is no folder {path.parent}. Make it, or choose another.")
    if path.exists() and not overwrite:
        refuse_to_overwrite(path)


def _list_row(conversation: Conversation) -> tuple[str, ...]:
    return conversation.id, format_time(conversation.updated_at), conversation.title


def _print_answer(result: LibrarianResult) -> None:
    if result.whole_question:
        print_line(("Taken as: ", "dim"), result.whole_question, "\n")
    if result.evidence_strength == "weak":
        print_line(("Unsure answer", "bold yellow"), "\n")
    print_line(*_render(result.answer))
    if result.citations:
        print_line()
        # Without a model, the answer already consists of the quotes.
        _print_citations(result.citations, with_quotes=bool(result.model))
        print_line((f"Evidence: {result.evidence_strength}", "dim"))
    for query in result.follow_up_queries:
        print_line(("Try: ", "dim"), query)


def _print_cell(cell: "EvidenceCell") -> None:
    from treeshelf.assistant.citations import source_label
    from treeshelf.assistant.evidence_table import STATUS_NAMES

    print_line("\n  ", (cell.question, "bold"))
    if cell.status == "answered":
        print_line("    ", *_render(cell.answer, indent="    "))
        _print_citations(cell.citations, with_quotes=False, indent="    ")
    else:
        print_line("    ", (f"{STATUS_NAMES[cell.status]}.", "yellow"))
    if cell.evidence_strength == "mixed":
        print_line(("    Evidence: mixed", "dim"))
    if closest := cell.closest:
        quote = f"{source_label(closest)}: “{collapse_spaces(closest.excerpt)}”"
        print_line((f"    Closest passage: {quote}", "dim"))
    if cell.error:
        print_line((f"    {cell.error}", "dim"))


def _print_citations(citations: list[Citation], *, with_quotes: bool, indent: str = "") -> None:
    from treeshelf.assistant.citations import source_label

    for number, citation in enumerate(citations, start=1):
        label = f"{indent}[{number}] {source_label(citation)}"
        print_line((label, "" if indent else "bold"), (f"  {citation.chunk_id}", "dim"))
        if with_quotes:
            print_line(f"    “{collapse_spaces(citation.excerpt)}”")


def _render(markdown: str, indent: str = "") -> list[StyledText]:
    from treeshelf.assistant.answer_text import lay_out

    return [
        (text.replace("\n", f"\n{indent}"), _STYLES[style]) for text, style in lay_out(markdown)
    ]

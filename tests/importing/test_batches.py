"""Small files are imported many at a time, which must not show in the result."""

import io
import random

import pytest
from sqlalchemy import event, select
from support.office_files import docx_bytes, paragraph, run
from support.parsers import plant_parser
from support.pdfs import build_pdf, prose
from support.trees import found

from treeshelf import Library
from treeshelf.storage.schema import metadata

_OF_ONE_RUN = {"id", "document_id", "job_id", "origin_id", "change", "processing_seconds"}


def make_files(count):
    rng = random.Random(count)
    kinds = {
        "md": "---\nauthor: Ada Lovelace\ntags: [a, b]\n---\n# Note\n\n{}\n\n## More\n\n*{}*\n",
        "txt": "{}\n\n{}\n",
        "html": "<title>A page</title><h2>Part</h2><p>{}</p><table><tr><td>{}<td>2</table>",
        "csv": 'name,text\none,"{}"\ntwo,"{}"\n',
    }
    files = {}
    for number, kind in enumerate(rng.choices(list(kinds), k=count)):
        texts = (prose(rng.randrange(99), rng.randint(1, 40)) for _ in range(2))
        files[f"{number:03}.{kind}"] = kinds[kind].format(*texts).encode()
    return files


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)


def comparable(values):
    return {
        name: comparable(value) if isinstance(value, dict) else value
        for name, value in values.items()
        if name not in _OF_ONE_RUN and not name.endswith("_at")
    }


def dump(library):
    """Every row that belongs to a document, in every table."""
    with library.services.store.read() as tx:
        documents = tx.execute(select(metadata.tables["documents"])).mappings().all()
        paths = {row["id"]: row["library_path"] for row in documents}
        rows = {"documents": sorted(repr(comparable(row)) for row in documents)}
        for table in metadata.tables.values():
            if "document_id" in table.c:
                own = tx.execute(select(table)).mappings()
                rows[table.name] = sorted(repr((paths[r.document_id], comparable(r))) for r in own)
    return rows


def test_a_batch_stores_what_single_files_do(library, tmp_path, folder, monkeypatch):
    files = make_files(12) | {
        "002-copy.md": b"The same words.",
        "003-copy.md": b"The same words.",
        "004-blank.md": b"  \n",
        "005-binary.md": bytes(range(256)),
        "006-letter.docx": docx_bytes(paragraph(run(prose(1)))),
        "007-really-a-pdf.txt": build_pdf([prose(2)]).tobytes(),
    }
    write_files(folder, files)
    # The vectors are queued, and then left alone.
    monkeypatch.setattr("treeshelf.ingest.importer.Importer.start_job", lambda *_, **__: None)

    def import_into(target):
        uploads = [(f"Uploads/{name}", io.BytesIO(files[name])) for name in list(files)[:3]]
        for job in (target.submit(folder, embed=True), target.upload(uploads, passage_tokens=64)):
            target.wait(job.job_id, vectors=False)
        return dump(target)

    batched = import_into(library)
    monkeypatch.setattr("treeshelf.storage.tasks._BATCH_FILES", 1)
    with Library(tmp_path / "alone") as other:
        other.configure(embed=False, rerank=False)
        assert batched == import_into(other)
    assert len(batched["tasks"]) == len(files) - 2
    assert library.check() == []


@pytest.mark.sqlite_only
@pytest.mark.parametrize("parse_seconds", [60, 0.01])
def test_a_folder_takes_few_statements(library, folder, monkeypatch, parse_seconds):
    """With little time, each batch hands back the files that it did not reach."""
    monkeypatch.setattr("treeshelf.ingest.batch_stage._PARSE_SECONDS", parse_seconds)
    write_files(folder, {f"{n}.md": f"Note number{n}.".encode() for n in range(150)})
    statements = []
    engine = library.services.store.database.engine
    event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))

    added = library.add(folder)

    assert [(each.status, each.revision) for each in added] == [("ready", 1)] * 150
    assert found(library, "number149")
    if parse_seconds == 60:
        assert sum(text.startswith(("INSERT", "UPDATE", "DELETE")) for text in statements) < 50


@pytest.mark.sqlite_only
def test_a_file_that_stops_its_batch_fails_alone(library_location, folder, tmp_path, monkeypatch):
    plant_parser(monkeypatch, tmp_path / "planted")
    monkeypatch.setenv("TREESHELF_WORKERS", "1")
    monkeypatch.setenv("TREESHELF_LIMITS_PARSE_MEMORY_MB", "400")
    names = ["a.md", "buggy.md", "c.md", "glutton.md", "h.md"]
    write_files(folder, {name: name.encode() for name in names})

    with Library(library_location) as library:
        errors = {each.filename: each.error for each in library.add(folder, embed=False)}

    assert "KeyError" in errors.pop("buggy.md")
    assert "400 MB of memory" in errors.pop("glutton.md")
    assert errors == dict.fromkeys(["a.md", "c.md", "h.md"])

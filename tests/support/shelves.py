"""Many documents at little cost: rows that have a path and a title, and no text."""

from treeshelf.document.ids import new_id
from treeshelf.settings import ImportOptions
from treeshelf.storage import documents


def add_rows(library, paths):
    rows = [
        documents.DocumentRow(
            id=new_id(),
            owner=library.user_id,
            source_type="upload",
            source_uri=path,
            library_path=path,
            filename=path.rpartition("/")[2],
            title=path.rpartition("/")[2].removesuffix(".md"),
            doc_format="markdown",
            options=ImportOptions(embed=False),
            status="ready",
            syncing=False,
            created_at=number,
            updated_at=number,
        )
        for number, path in enumerate(paths)
    ]
    with library.services.store.write() as tx:
        documents.add(tx, rows)
    return [row.id for row in rows]

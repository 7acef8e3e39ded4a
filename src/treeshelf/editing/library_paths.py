"""Moving and renaming documents and folders within the library. No file on disk moves."""

from treeshelf.document.paths import clean_path, file_name, path_parts, unused_path
from treeshelf.errors import AlreadyExistsError, NotFoundError
from treeshelf.storage import document_lists, documents, folders
from treeshelf.storage.database import Transaction
from treeshelf.storage.document_lists import UsedPaths
from treeshelf.storage.documents import DocumentRow


def move_document(tx: Transaction, document: DocumentRow, library_path: str) -> None:
    """Move a document. If `library_path` is a folder or ends with a slash, the name is kept."""
    used = UsedPaths(tx, document.owner)
    is_folder = library_path.endswith(("/", "\\"))
    if not is_folder:
        folder, made = clean_path(library_path), folders.list_owned(tx, document.owner)
        is_folder = used.has_folder(folder) or any(f"{m}/".startswith(f"{folder}/") for m in made)
    path = clean_path(f"{library_path}/{document.filename}" if is_folder else library_path)
    if path in used and path != document.library_path:
        raise AlreadyExistsError(f"Another {path!r} is there already. Choose another name.")
    set_path(tx, document, path)


def move_folder(
    tx: Transaction, owner: str, folder: str, new_folder: str, *, merge: bool
) -> list[str]:
    """Move a folder's documents, and return their ids. In a merge, a taken name gets a number."""
    prefix = clean_path(folder) + "/"
    is_inside = documents.is_listed(tx, owner, None) & document_lists.is_in_folder(prefix[:-1])
    inside = documents.list_by_ids(tx, document_lists.list_ids(tx, is_inside, "path"))
    made = folders.remove_tree(tx, owner, prefix[:-1])
    if not (inside or made):
        raise NotFoundError(f"There is no folder {folder!r}. List the library to see its paths.")
    target = "".join(f"{name}/" for name in path_parts(new_folder))
    used = UsedPaths(tx, owner).list_within(target[:-1], without=prefix[:-1])
    if used and not merge:
        there = f"The folder {target[:-1]!r}" if target else "The top level"
        raise AlreadyExistsError(
            f"{there} holds documents already. Merge the two, or choose another name."
        )
    moved = ((target + f"{path}/".removeprefix(prefix)).rstrip("/") for path in made)
    folders.add(tx, owner, filter(None, moved))
    for row in inside:
        path = unused_path(clean_path(target + row.library_path.removeprefix(prefix)), used)
        used.add(path)
        set_path(tx, row, path)
    return [row.id for row in inside]


def set_path(tx: Transaction, document: DocumentRow, path: str) -> None:
    columns = {"library_path": path, "filename": file_name(path)}
    if document.is_uploaded:  # Its URI is its path, unless a document in the trash has that URI.
        other = documents.find_by_uris(tx, document.owner, document.source_type, [path]).get(path)
        is_free = other is None or other.id == document.id
        columns["source_uri"] = path if is_free else f"{path}#{document.id}"
    documents.change(tx, document.id, **columns)

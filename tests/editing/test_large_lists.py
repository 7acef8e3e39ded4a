"""Lists and caches follow changes, and everyday calls do not read the whole library."""

import random
from contextlib import suppress

import pytest
from sqlalchemy import event
from support.shelves import add_rows

from treeshelf import AlreadyExistsError, Library, NotFoundError
from treeshelf.services.listing import DocumentFilter

FOLDERS = ["", "A", "A/Deep", "a", "B 2", "B 10"]


def tree_of(library):
    listing, owner = library.services.listing, library.user_id
    pages = {
        folder: listing.folder_page(owner, folder, 100, 0)
        for folder in ["", *listing.folder_paths(owner, "", 100)]
    }
    return {folder: (page.folders, page.documents) for folder, page in pages.items() if page.total}


def cached_state(library):
    owned = library.services.maintenance.indexes.snapshot().documents_of(library.user_id)
    searched = owned.by_id, owned.scope, owned.coverage(owned.scope)
    return tree_of(library), library.facets(), searched, owned.ids_by_name, owned.ids_by_name_term


def change_at_random(library, rng, step):
    folder, doc_id = rng.choice(FOLDERS), rng.choice(library.documents()).id
    text = "".join(f"## Part {n}\n\nLock {step}.\n\n" for n in range(rng.choice([1, 9])))
    authors = rng.sample(["Ada King", "A. King", "Mary Shelley"], rng.randrange(3))
    changes = [
        lambda: library.add_text(text, library_path=f"{folder}/{step}.md"),
        lambda: library.update(doc_id, title=f"Canal {rng.randrange(12)}", authors=authors),
        lambda: library.update(doc_id, year=rng.choice([None, 1818]), tags=[f"t/{step % 2}"]),
        lambda: library.move_documents([doc_id], folder),
        lambda: library.move_folder(rng.choice(FOLDERS[1:]), folder, merge=True),
        lambda: library.create_folder(f"{folder}/Made"),
        lambda: library.remove_folder(f"{folder}/Made"),
        lambda: [library.restore(each.id) for each in library.trash()],
    ]
    if len(library.documents()) > 2:
        changes += [
            lambda: library.remove(doc_id),
            lambda: (library.remove(doc_id), library.empty_trash([doc_id])),
        ]
    with suppress(AlreadyExistsError, NotFoundError):
        rng.choice(changes)()


def test_caches_that_follow_changes_equal_new_ones_and_name_what_changed(library):
    rng, listing = random.Random(1), library.services.listing
    for folder in FOLDERS:
        library.add_text(f"## {folder}\n\nA lock.\n\n" * 9, library_path=f"{folder}/first.md")
    for step in range(40):
        before, version = cached_state(library), listing.version()
        documents = {each.id: each for each in library.documents()}
        change_at_random(library, rng, step)

        after = cached_state(library)
        with Library(library.location) as fresh:
            assert after == cached_state(fresh)
        changes, tree = listing.changes("default", version), after[0]
        differing = {path for path in tree | before[0] if tree.get(path) != before[0].get(path)}
        assert differing <= set(changes.folders)
        now = {each.id: each for each in library.documents()}
        assert {key for key in now | documents if now.get(key) != documents.get(key)} <= set(
            changes.doc_ids
        )
        for document in now.values():
            folder, offset = list(listing.locate("default", document.id).items())[-1]
            assert tree[folder][1][offset - len(tree[folder][0])] == document
    assert listing.changes("guest", 0).doc_ids == []


def test_folders_and_paths_are_told_apart_by_case_and_by_their_far_ends(library):
    deep = "/".join(chr(0x1F300 + n) * 50 + "x" * 50 for n in range(12))
    paths = ["A/x.md", "a/x.md", "A b/x.md", "A%/x.md", f"{deep}/1/x.md", f"{deep}/2/x.md"]
    ids = add_rows(library, paths)

    for doc_id, path in zip(ids, paths, strict=True):
        chosen = DocumentFilter(folder=path.removesuffix("/x.md"))
        assert library.services.listing.ids("default", chosen) == [doc_id]
    named = library.services.listing.named("default", "a%/")
    assert [each.library_path for each in named] == ["A%/x.md", *paths[-2:]]
    with pytest.raises(AlreadyExistsError):
        library.move_document(ids[0], paths[-1])
    assert library.move_document(ids[0], f"{deep}/3/x.md").library_path == f"{deep}/3/x.md"


@pytest.mark.sqlite_only
def test_the_stats_are_summed_from_an_index(library):
    engine, plans = library.services.store.database.engine, []

    @event.listens_for(engine, "before_cursor_execute")
    def explain(_connection, cursor, statement, parameters, *_):
        if "sum(" in statement:
            plans.extend(cursor.connection.execute(f"EXPLAIN QUERY PLAN {statement}", parameters))

    library.stats()
    assert ["ix_documents_totals" in step[-1] for step in plans] == [True]


@pytest.mark.sqlite_only
def test_no_statement_of_an_everyday_call_takes_more_steps_in_a_larger_library(library):
    steps, listing, costs = [], library.services.listing, []

    @event.listens_for(library.services.store.database.engine, "before_cursor_execute")
    def count_steps(_connection, cursor, *_):
        steps.append(taken := [])
        cursor.connection.set_progress_handler(lambda: taken.append(1), 10)

    def measure(name):
        doc_id = library.add_text(f"A lock at {name}.", library_path=f"{name}/x.md").id
        chunk_id, version = library.passages(doc_id)[0].chunk_id, listing.version()
        cached_state(library), library.search("lock")
        calls = {
            "paste": lambda: library.add_text("A weir.", library_path=f"Shelf/{name}s.md"),
            "edit": lambda: library.edit(chunk_id, text="A gate."),
            "search": lambda: library.search("gate"),
            "rename": lambda: library.update(doc_id, title="Gates", tags=["canals"]),
            "move": lambda: library.move_document(doc_id, f"{name}/y.md"),
            "move a folder": lambda: library.move_folder(name, f"{name} 2"),
            "page": lambda: library.documents(limit=5),
            "latest": lambda: library.documents(sort="-added", limit=5),
            "name": lambda: listing.named("default", f"{name} 2/y.md"),
            "problems": lambda: (
                listing.ids("default", DocumentFilter(problems=True)),
                library.failed_urls(),
            ),
            "remove": lambda: (library.remove(doc_id), library.trash()),
            "restore": lambda: (library.restore(doc_id), library.remove(doc_id)),
            "erase": lambda: library.empty_trash([doc_id]),
            "changes": lambda: listing.changes("default", version),
            "facets": library.facets,
        }
        for call_name, call in calls.items():
            steps.clear()
            call()
            yield call_name, max(map(len, steps))

    for name, count in (("Small", 10), ("Large", 1_000)):
        add_rows(library, [f"Shelf/{name} {n}.md" for n in range(count)])
        costs.append(dict(measure(name)))

    small, large = costs
    assert {name: (small[name], n) for name, n in large.items() if n > small[name] + 50} == {}

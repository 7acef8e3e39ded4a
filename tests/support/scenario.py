"""Imports, edits and refreshes, step by step. As a script it prints each step that it finishes."""

import sys
from pathlib import Path

from treeshelf import Library


def chapters(name, edition):
    return "\n\n".join(
        f"# Chapter {n}\n\nThe {name} lock number {n} was rebuilt in the year "
        f"{1800 + n + (edition if n % 4 == 1 else 0)} by the company of proprietors."
        for n in range(edition, 30)
    )


def steps(library, folder):
    """Each can be run again after a kill, whether or not it had committed."""

    def document(name):
        return next(d for d in (*library.documents(), *library.trash()) if d.filename == name)

    def write(edition):
        for name in ("a.md", "b.md", "c.md"):
            (folder / name).write_text(chapters(name, edition))
        assert not any(each.error for each in library.add(folder))

    def edit(number, action):
        def step():
            doc_id = document("a.md").id
            if len(library.history(doc_id)) < number:
                action(doc_id, library.outline(doc_id), library.passages(doc_id))

        return step

    def undo():
        if not library.history(document("a.md").id)[-1].undone:
            library.undo(document("a.md").id)

    def erase():
        for each in library.documents():
            if each.filename == "c.md":
                library.remove(each.id)
        library.empty_trash()

    return [
        lambda: write(0),
        edit(1, lambda _, sections, passages: library.edit(passages[5].chunk_id, text="Mine.")),
        edit(2, lambda _, sections, passages: library.edit(sections[6].id, title="Renamed")),
        edit(3, lambda _, sections, passages: library.demote(sections[8].id)),
        edit(4, lambda _, sections, passages: library.add_note(passages[10].chunk_id, "A note.")),
        lambda: write(1),
        edit(5, lambda doc_id, *_: library.settle(library.conflicts(doc_id)[0].id, "mine")),
        edit(6, lambda _, sections, passages: library.split_passage(passages[2].chunk_id, "was")),
        undo,
        erase,
    ]


if __name__ == "__main__":
    with Library(sys.argv[1]) as opened:
        print("open", flush=True)
        for each_step in steps(opened, Path(sys.argv[2])):
            each_step()
            print("done", flush=True)

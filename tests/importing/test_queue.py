"""The order of background work, pausing it, and what status says of it."""

import io

from treeshelf import Library


def notes(count, topic="note"):
    texts = (f"# {topic} {n}\n\nThis is {topic} number {n}." for n in range(count))
    return [(f"{topic}/{n}.md", io.BytesIO(text.encode())) for n, text in enumerate(texts)]


def test_a_pause_outlasts_a_restart_and_holds_only_what_nobody_waits_for(library_location):
    with Library(library_location) as library:
        library.pause()
    with Library(library_location) as library:
        library.start()
        bulk = library.upload(notes(12))
        pasted = library.add_text("Quokkas live on Rottnest Island.")

        assert (pasted.status, pasted.embedded_count) == ("ready", 0)
        assert library.search("quokkas", mode="text")[0].doc_id == pasted.id
        held = library.job(bulk.job_id)
        assert (held.stage, held.done, held.paused) == ("text", 0, True)

        read = library.wait(bulk.job_id)
        assert (read.stage, read.success_count, read.done) == ("vectors", 12, 0)
        assert "passages without full vectors: 12" in read.notices[0]

        library.resume()
        done = library.wait(bulk.job_id)
        assert (done.stage, done.paused, done.notices) == ("done", False, [])

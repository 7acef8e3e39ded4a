"""The record of what was retrieved."""

import sqlite3
import time
from contextlib import closing

import pytest

from treeshelf import Library


def test_each_passage_has_its_count_last_time_and_mean_score(library, household):
    started = time.time()
    first, second = (library.search(query)[0] for query in ("valve", "valve gauge pressure"))
    library.search("valve", via=None)

    (usage,) = library.usage(household[0])

    assert (usage.chunk_id, usage.retrieval_count) == (first.chunk_id, 2)
    assert usage.mean_score == pytest.approx((first.score + second.score) / 2, abs=1e-4)
    assert started <= usage.last_retrieved_at <= time.time()
    assert library.usage(household[1]) == []


def test_recent_retrievals_show_people_and_agents_but_no_other_user(
    library, library_location, household
):
    library.search("rabies")
    library.search("unheard")
    library.context("crust", via="mcp")

    recent = [(r.query, r.via, [hit.path[-1] for hit in r.results]) for r in library.retrievals()]

    assert recent == [("crust", "mcp", ["Baking"]), ("rabies", "python", ["Health"])]
    with Library(library_location, user_id="guest") as guest:
        assert guest.retrievals() == []


def test_closing_keeps_the_last_search(library, library_location, household):
    with Library(library_location) as other:
        other.search("rabies")
    assert [each.query for each in library.retrievals()] == ["rabies"]


@pytest.mark.sqlite_only
def test_a_search_does_not_wait_for_a_writer(library, library_location, household):
    with closing(sqlite3.connect(library_location / "library.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert [hit.path[-1] for hit in library.search("rabies")] == ["Health"]
        writer.rollback()
    assert [usage.retrieval_count for usage in library.usage(household[2])] == [1]

"""The quick ways to split text give what the plain one gives."""

import random

from treeshelf.index.terms import split_compounds, split_parts

PIECES = [*"  aAsZ019.,-_/&^+#'`(é東", "word", "000", "x" * 47, "7" * 47]


def test_the_parts_of_any_text_are_those_of_its_compounds():
    rng = random.Random(0)
    for _ in range(5_000):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 7)))
        assert split_parts(text) == [part for each in split_compounds(text) for part in each.parts]

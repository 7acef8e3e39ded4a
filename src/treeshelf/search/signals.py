"""The named signals of relevance, and the linear models that turn them into log-odds.

`benchmarks/quality/fit.py` fits the weights and writes `weights.json`. A passage is scored in
stages, and each takes the score of the one before as a signal: `match`, `context`, `reranked`.

| Signal | Says |
|---|---|
| `keywords` | BM25, as a share of the most that the query can score |
| `vector` | how close the passage's vector is to the query's |
| `adjacency` | how many of the query's words stand together as they do in the query |
| `word_parts` | what matches inside words add, in languages other than English |
| `heading` | how much of a nearby section's title the query has |
| `column` | how much of it is a table whose header has a number of the query, such as a year |
| `captions` | how much of it is captions, which name a subject but seldom hold the facts |
| `length` | the logarithm of its number of words, since a stub seldom answers |
| `other_document` | how sure it is that the query names another document |
| `document_gap` | how far the best passage of its document is behind the best of all |
| `neighbour_gap` | the same for the best of the passage and its two neighbours |
| `rerank` | the reranker's log-odds |
| `best`, `best_rerank` | how good the best passage is, which sets the level of all log-odds |
| `gap` | how far the passage is behind it |

`hops` and `evidence` explain their own signals.
"""

import json
import math
from collections.abc import Mapping
from itertools import repeat
from operator import mul
from pathlib import Path

Signals = Mapping[str, float]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_FITTED = json.loads(WEIGHTS_FILE.read_text("utf-8"))
WEIGHTS: dict[str, dict[str, float]] = _FITTED["weights"]
"""Each model's weight for each of its signals, and its `intercept`."""
THRESHOLDS: dict[str, float] = _FITTED["thresholds"]
"""The least answerability of a `weak` answer, and the least confidence of a `strong` one."""


def apply_model(model: str, signals: Signals) -> float:
    """Return the weighted sum of the signals. One that is missing counts as 0."""
    weights = WEIGHTS[model]
    total = sum(map(mul, weights.values(), map(signals.get, weights, repeat(0.0))))
    return weights["intercept"] + total


def to_probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def to_log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))

"""What a language model may add to a document, as callers see it."""

from dataclasses import dataclass
from typing import Literal

EnrichmentTask = Literal["tree", "summaries", "ocr"]


@dataclass(frozen=True, slots=True)
class Estimate:
    """Of what is left to do. Hidden reasoning, which providers also bill, comes on top."""

    doc_id: str
    task: EnrichmentTask
    model: str
    calls: int
    finished_calls: int  # whose replies are saved, and cost nothing again
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True, slots=True)
class Enrichment:
    doc_id: str
    task: EnrichmentTask
    model: str
    description: str
    problems: list[str]  # parts that the model failed on; another run tries those alone

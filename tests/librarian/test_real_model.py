"""The loop on a real model that answers badly. Needs `llama-server` on the PATH."""

import re
import shutil

import pytest
from support.llama import CONTEXT_TOKENS, llama_server, write_gguf

from treeshelf import Library

QUESTIONS = [
    "Who planted the orchard?",
    "How often must the boiler be serviced?",
    "How long does the warranty last?",
    "At what pressure does the safety valve open?",
    "What is the capital of Peru?",
]


@pytest.mark.optin
def test_no_invented_citation_gets_through(location, tmp_path, monkeypatch):
    if not (program := shutil.which("llama-server")):
        pytest.skip("llama-server is not on the PATH")
    write_gguf(model := tmp_path / "model.gguf")
    with llama_server(program, model) as url:
        monkeypatch.setenv("TREESHELF_LANGUAGE_MODEL", "compatible:smollm2")
        monkeypatch.setenv("TREESHELF_PROVIDERS_COMPATIBLE_URL", url)
        monkeypatch.setenv("TREESHELF_PROVIDERS_COMPATIBLE_CONTEXT_TOKENS", str(CONTEXT_TOKENS))
        with Library(location) as library:
            results = [library.ask(question) for question in QUESTIONS]
            results.append(list(library.chat(QUESTIONS[0]))[-1].result)
            for result in results:
                print(result.actions_taken, repr(result.answer), result.error)
                for citation in result.citations:
                    assert citation.excerpt in library.resolve(citation.chunk_id).passage.text
                numbers = {int(number) for number in re.findall(r"\[(\d+)\]", result.answer)}
                assert numbers == set(range(1, len(result.citations) + 1))
    assert not any(re.search(r"answered \d{3}|reached", result.error or "") for result in results)
    assert any(action.startswith("Judged") for result in results for action in result.actions_taken)

"""Compares `treeshelf mcp --project` with ripgrep, by how soon each shows a question's answer.

An answer is shown once the output matches one of the question's `answers`, which are patterns.
Treeshelf gets the question, and is asked again for 20 hits if five lack the answer; both results
count. ripgrep gets the question's `keywords`, with two lines of context, in three ways. Its last
row takes the best of those for each question, which no agent could know beforehand.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import median

import anyio
from huggingface_hub import hf_hub_download
from mcp import Client, StdioServerParameters
from tokenizers import Tokenizer

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
BUDGETS = (1_000, 5_000)


def ripgrep(project: Path, *arguments: str) -> str:
    command = ["rg", "--smart-case", "--fixed-strings", "--sort=path", *arguments]
    done = subprocess.run(command, cwd=project, stdin=subprocess.DEVNULL, capture_output=True)
    return done.stdout.decode(errors="replace")


def grep_three_ways(project: Path, keywords: list[str]) -> dict[str, str]:
    def show(words: list[str], paths: list[str]) -> str:
        patterns = [f"--regexp={word}" for word in words]
        layout = ["--heading", "--with-filename", "--line-number", "--context=2"]
        return ripgrep(project, *layout, "--max-columns=300", *patterns, *paths)

    holders = [set(ripgrep(project, "-l", f"--regexp={word}").splitlines()) for word in keywords]
    shared = sorted(set.intersection(*filter(None, holders))) if any(holders) else []
    return {
        "ripgrep, any keyword": show(keywords, []),
        "ripgrep, files with all keywords": show(keywords, shared),
        "ripgrep, rarest keyword first": "".join(
            sorted((show([w], []) for w in keywords), key=len)
        ),
    }


async def ask_treeshelf(project: Path, library: Path, questions: list[str]) -> list[list[str]]:
    arguments = ["-m", "treeshelf", "--library", str(library), "mcp", "--project", str(project)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server) as client:

        async def search(query: str, limit: int = 5) -> str:
            result = await client.call_tool("search", {"query": query, "limit": limit})
            assert not result.is_error, result.content
            return result.content[0].text

        while re.search(
            "import is still running|no vectors yet|wait for full", await search("install")
        ):
            await anyio.sleep(5)
        return [[await search(each), await search(each, 20)] for each in questions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("library", type=Path, help="is made if it is missing, and can be reused")
    parser.add_argument("--show", action="store_true", help="print the results that lack an answer")
    args = parser.parse_args()
    questions = [json.loads(line) for line in args.questions.read_text("utf-8").splitlines()]
    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json")).compile()

    def count(text: str) -> int:
        return len(tokenizer.encode(text, add_special_tokens=False).ids)

    def tokens_to_answer(output: str, answers: list[str]) -> float:
        ends = [found.end() for answer in answers if (found := re.search(answer, output))]
        return count(output[: min(ends)]) if ends else float("inf")

    results = anyio.run(
        ask_treeshelf, args.project, args.library, [q["question"] for q in questions]
    )
    costs: dict[str, list[float]] = {}
    sizes: dict[str, list[int]] = {"Treeshelf": [count(five) for five, _ in results]}
    for question, (five, twenty) in zip(questions, results, strict=True):
        grepped = grep_three_ways(args.project, question["keywords"])
        own = {name: tokens_to_answer(text, question["answers"]) for name, text in grepped.items()}
        for name, text in grepped.items():
            sizes.setdefault(name, []).append(count(text))
        own["ripgrep, the best of the three"] = min(own.values())
        own["Treeshelf"] = tokens_to_answer(f"{five}\n{twenty}", question["answers"])
        for name, cost in own.items():
            costs.setdefault(name, []).append(cost)
        print(*(f"{cost:7.0f}" for cost in own.values()), question["question"])
        if args.show and own["Treeshelf"] > count(five):
            print(five)
    for name, own_costs in costs.items():
        found = (f"{sum(cost <= b for cost in own_costs)} within {b:,} tokens" for b in BUDGETS)
        print(f"{name}: {', '.join(found)}; median {median(own_costs):,.0f} tokens to the answer")
    for name, own_sizes in sizes.items():
        print(f"{name}: a whole result has {median(own_sizes):,.0f} tokens at the median")


if __name__ == "__main__":
    main()

"""The peers' own environment, which benchmarks/run makes from peers.txt."""

from pathlib import Path

PYTHON = Path(__file__).parents[1] / ".peers/bin/python"

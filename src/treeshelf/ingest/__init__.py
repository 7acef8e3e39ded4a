"""Durable import jobs: fetch, parse, publish, embed."""

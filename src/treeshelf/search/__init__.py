"""Retrieve, fuse, rerank and fit to a budget."""

"""Threads that search one index, without the interpreter, while the caller works on another."""

from concurrent.futures import ThreadPoolExecutor

beside = ThreadPoolExecutor(thread_name_prefix="treeshelf-index")

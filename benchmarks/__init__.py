"""Benchmarks, each run from the root of the project as `python -m benchmarks.NAME`."""

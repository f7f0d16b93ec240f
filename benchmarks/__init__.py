"""Benchmarks of pvcore. See docs/performance.md for the commands."""

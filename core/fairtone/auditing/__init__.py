"""Auditing a transcriber on a corpus: a score for each clip, then the gaps between groups."""

"""Gaps, intervals, tests and comparisons of systems. It needs neither torch nor audio."""

"""Gaps between groups: tables in, records out. Nothing here imports torch or Plotly."""

from fairtone.fairness.measure import gaps
from fairtone.fairness.records import UNKNOWN, Gaps, GroupScore, MetricGaps

__all__ = ["UNKNOWN", "Gaps", "GroupScore", "MetricGaps", "gaps"]

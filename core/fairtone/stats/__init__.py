"""Gaps between groups: tables in, records out. Nothing here imports torch or Plotly."""

from fairtone.stats.measure import gaps
from fairtone.stats.records import Gaps, GroupScore, MetricGaps

__all__ = ["Gaps", "GroupScore", "MetricGaps", "gaps"]

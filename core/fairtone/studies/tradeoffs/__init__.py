"""Fairness against utility over the runs of a sweep. Nothing here imports torch or Plotly."""
